package checks

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file judges what the hosts have to work with.

// belowMinimum refuses only an operation that has not begun, since its own downloads take space.
func (c *Checker) belowMinimum(check string, h *facts.Host, message, fix string) {
	if c.Journal.Open() {
		c.Warn(check, h, message, fix)
		return
	}
	c.RefuseUnlessResuming(check, h, message, fix)
}

// measured lists the hosts that the run changes or relies on, and that gave their vitals.
func (c *Checker) measured() []*facts.Host {
	return c.Where(func(h *facts.Host) bool {
		_, known := c.Preflight.Vitals[h.Name]
		return known && (h.Node && !c.Done(h) && c.Chosen(h) || !h.Node && len(c.Starting) > 0)
	})
}

func preflightKnown(c *Checker) {
	if err := c.Preflight.Err; err != nil {
		c.RefuseUnlessResuming("readiness", nil, "not every check could be made: "+err.Error(), "repair that, and plan again")
	}
}

func disable(check string) string { return "add " + check + " to openshift_disable_check" }

func diskAvailability(c *Checker) {
	for _, h := range c.measured() {
		for _, folder := range slices.Sorted(maps.Keys(h.Minimums.FreeSpace)) {
			if free, known := c.Preflight.Vitals[h.Name].Free[folder]; known && free < h.Minimums.FreeSpace[folder] {
				c.belowMinimum("disk-availability", h,
					fmt.Sprintf("%s has %.1f GB free, and %s wants %.1f GB", folder, float64(free)/settings.Gigabyte, c.Release, float64(h.Minimums.FreeSpace[folder])/settings.Gigabyte),
					"make room, lower openshift_check_min_host_disk_gb, or "+disable("disk_availability"))
			}
		}
	}
}

func memoryAvailability(c *Checker) {
	for _, h := range c.measured() {
		// The kernel's total leaves out what it keeps for itself.
		if memory := c.Preflight.Vitals[h.Name].Memory; memory > 0 && memory+settings.Gibibyte < h.Minimums.Memory {
			c.belowMinimum("memory-availability", h,
				fmt.Sprintf("the host has %.1f GiB of memory, and %s wants %.1f GiB", float64(memory)/settings.Gibibyte, c.Release.Name, float64(h.Minimums.Memory)/settings.Gibibyte),
				"add memory, lower openshift_check_min_host_memory_gb, or "+disable("memory_availability"))
		}
	}
}

var (
	rhelRelease = regexp.MustCompile(`^Red Hat Enterprise Linux.* release (7\.\d+)`)
	// leastKernels are openshift-ansible's, for Red Hat's bug 1749024.
	leastKernels  = map[string]string{"7.5": "3.10.0-862.31.1", "7.6": "3.10.0-957.27.2", "7.7": "3.10.0-1062"}
	kernelVersion = regexp.MustCompile(`^[\d.-]+`)
	digits        = regexp.MustCompile(`\d+`)
)

func kernel(c *Checker) {
	numbers := func(version string) (parts []int) {
		for _, part := range digits.FindAllString(kernelVersion.FindString(version), -1) {
			number, _ := strconv.Atoi(part) // too many digits give the largest number
			parts = append(parts, number)
		}
		return parts
	}
	for _, h := range c.measured() {
		vitals := c.Preflight.Vitals[h.Name]
		if rhel := rhelRelease.FindStringSubmatch(vitals.Release); rhel != nil && slices.Compare(numbers(vitals.Kernel), numbers(leastKernels[rhel[1]])) < 0 {
			c.belowMinimum("kernel", h, fmt.Sprintf("the kernel is %s, and %s wants %s or later on RHEL %s", vitals.Kernel, c.Release.Name, leastKernels[rhel[1]], rhel[1]),
				"drain the host, update its kernel, and reboot it")
		}
	}
}

// A new certificate is dated five minutes back, so a clock that is further behind rejects it.
const noticeableSkew, harmfulSkew = 30 * time.Second, 5 * time.Minute

func clocks(c *Checker) {
	first := c.FirstMaster()
	reference, known := c.Preflight.Vitals[first.Name]
	for _, h := range c.measured() {
		vitals := c.Preflight.Vitals[h.Name]
		apart := (vitals.Ahead - reference.Ahead).Abs()
		report, surely := c.Warn, apart-vitals.Margin-reference.Margin
		if surely > harmfulSkew {
			report = c.RefuseUnlessResuming
		}
		if known && surely > noticeableSkew {
			report("clock-skew", h, fmt.Sprintf("the host's clock is about %s from that of %s, and new certificates are valid only from 5 minutes before they are signed", apart.Round(10*time.Second), first.Name),
				"synchronize both with chronyd or ntpd")
		}
	}
}

func nodeDNS(c *Checker) {
	for _, h := range c.startingNodes() {
		for _, unit := range []string{"NetworkManager", "dnsmasq"} {
			if !h.Units[unit].Loaded() {
				c.RefuseUnlessResuming("node-dns", h, unit+" is not installed or is masked, and a "+c.Release.Name+" node resolves names through it", "install and start it")
			} else if !h.Units[unit].Running() && !c.PartWay(h) && !h.NodeConverted() {
				c.Warn("node-dns", h, unit+" is not running, and okdup starts it when it converts the node", "start it beforehand, and see that the host keeps its network and resolves names")
			}
		}
		if c.Preflight.Vitals[h.Name].Unresolved {
			c.RefuseUnlessResuming("api-name", h, fmt.Sprintf("the host cannot resolve %s, the API's name in %s, so a restarted node would not find the API", h.APIName(), h.BootstrapSource()),
				"repair the host's DNS, or correct the server in that file")
		}
	}
}

func kubeletReach(c *Checker) {
	for _, h := range c.startingNodes() {
		failures := c.Preflight.Unreached[h.Kubelet.NodeName]
		if masters := slices.Sorted(maps.Keys(failures)); len(masters) > 0 {
			c.RefuseUnlessResuming("kubelet-reach", h, fmt.Sprintf("the API on %s cannot reach the kubelet, which the node's turn waits for: %v", Few(masters), failures[masters[0]]),
				fmt.Sprintf("let the masters resolve %s, and reach its port 10250", h.Kubelet.NodeName))
		}
	}
}

// missingNodeFiles finds the files that a node would miss when the run restarts it.
func missingNodeFiles(c *Checker) {
	for _, h := range c.startingNodes() {
		for _, file := range c.Preflight.MissingFiles[h.Name] {
			// cloud-files reports these.
			if !h.NodeConverted() && slices.Contains(h.CloudFiles(), file) {
				continue
			}
			fix := "put the file on the host, or have the node's group name another"
			if file == facts.NodeResolvConf {
				fix = "write a nameserver line into it for each upstream server, as /etc/dnsmasq.d/origin-upstream-dns.conf lists them"
			}
			c.Refuse("missing-file", h, fmt.Sprintf("%s names %s, which does not exist, so the node would not work after its restart", c.FutureFiles(h)[file], file), fix)
		}
	}
}
