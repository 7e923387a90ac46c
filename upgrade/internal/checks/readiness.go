package checks

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file judges what the hosts have to work with.

// hinder refuses, unless some host is part-way: then getting it back into service comes first.
func (j *judge) hinder(check string, h *facts.Host, message, fix string) {
	if j.interrupted {
		j.warn(check, h, message, fix)
		return
	}
	j.refuse(check, h, message, fix)
}

// belowMinimum refuses only an upgrade that has not begun, since its own downloads take space.
func (j *judge) belowMinimum(check string, h *facts.Host, message, fix string) {
	if j.Journal.Kind() == journal.Upgrade || j.Journal.Kind() == journal.ZStream {
		j.warn(check, h, message, fix)
		return
	}
	j.hinder(check, h, message, fix)
}

// measured lists the hosts that the run changes or relies on, and that gave their vitals.
func (j *judge) measured() []*facts.Host {
	return j.Where(func(h *facts.Host) bool {
		_, known := j.Readiness.Vitals[h.Name]
		return known && (h.Node && !j.Done(h) && j.Chosen(h) || !h.Node && len(j.masters) > 0)
	})
}

func readinessKnown(j *judge) {
	if err := j.Readiness.Err; err != nil {
		j.hinder("readiness", nil, "not every check could be made: "+err.Error(), "repair that, and plan again")
	}
}

func disable(check string) string { return "add " + check + " to openshift_disable_check" }

func diskAvailability(j *judge) {
	for _, h := range j.measured() {
		for _, folder := range slices.Sorted(maps.Keys(h.Minimums.FreeSpace)) {
			if free, known := j.Readiness.Vitals[h.Name].Free[folder]; known && free < h.Minimums.FreeSpace[folder] {
				j.belowMinimum("disk-availability", h,
					fmt.Sprintf("%s has %.1f GB free, and the upgrade wants %.1f GB", folder, float64(free)/settings.Gigabyte, float64(h.Minimums.FreeSpace[folder])/settings.Gigabyte),
					"make room, lower openshift_check_min_host_disk_gb, or "+disable("disk_availability"))
			}
		}
	}
}

func memoryAvailability(j *judge) {
	for _, h := range j.measured() {
		// The kernel's total leaves out what it keeps for itself.
		if memory := j.Readiness.Vitals[h.Name].Memory; memory > 0 && memory+settings.Gibibyte < h.Minimums.Memory {
			j.belowMinimum("memory-availability", h,
				fmt.Sprintf("the host has %.1f GiB of memory, and %s wants %.1f GiB", float64(memory)/settings.Gibibyte, settings.To, float64(h.Minimums.Memory)/settings.Gibibyte),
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

func kernel(j *judge) {
	numbers := func(version string) (parts []int) {
		for _, part := range digits.FindAllString(kernelVersion.FindString(version), -1) {
			number, _ := strconv.Atoi(part) // too many digits give the largest number
			parts = append(parts, number)
		}
		return parts
	}
	for _, h := range j.measured() {
		vitals := j.Readiness.Vitals[h.Name]
		if release := rhelRelease.FindStringSubmatch(vitals.Release); release != nil && slices.Compare(numbers(vitals.Kernel), numbers(leastKernels[release[1]])) < 0 {
			j.belowMinimum("kernel", h, fmt.Sprintf("the kernel is %s, and %s wants %s or later on RHEL %s", vitals.Kernel, settings.To, leastKernels[release[1]], release[1]),
				"drain the host, update its kernel, and reboot it")
		}
	}
}

// A new certificate is dated five minutes back, so a clock that is further behind rejects it.
const noticeableSkew, harmfulSkew = 30 * time.Second, 5 * time.Minute

func clocks(j *judge) {
	first := j.FirstMaster()
	reference, known := j.Readiness.Vitals[first.Name]
	for _, h := range j.measured() {
		vitals := j.Readiness.Vitals[h.Name]
		apart := (vitals.Ahead - reference.Ahead).Abs()
		report, surely := j.warn, apart-vitals.Margin-reference.Margin
		if surely > harmfulSkew {
			report = j.hinder
		}
		if known && surely > noticeableSkew {
			report("clock-skew", h, fmt.Sprintf("the host's clock is about %s from that of %s, and new certificates are valid only from 5 minutes before they are signed", apart.Round(10*time.Second), first.Name),
				"synchronize both with chronyd or ntpd")
		}
	}
}

func nodeDNS(j *judge) {
	for _, h := range j.drained {
		for _, unit := range []string{"NetworkManager", "dnsmasq"} {
			if !h.Units[unit].Loaded() {
				j.hinder("node-dns", h, unit+" is not installed or is masked, and a "+settings.To+" node resolves names through it", "install and start it")
			} else if !h.Units[unit].Running() && !j.PartWay(h) {
				j.warn("node-dns", h, unit+" is not running, and okdup starts it when it converts the node", "start it beforehand, and see that the host keeps its network and resolves names")
			}
		}
		if j.Readiness.Vitals[h.Name].Unresolved {
			j.hinder("api-name", h, fmt.Sprintf("the host cannot resolve %s, the API's name in %s, so a restarted node would not find the API", h.APIName(), h.BootstrapSource()),
				"repair the host's DNS, or correct the server in that file")
		}
	}
}

func kubeletReach(j *judge) {
	for _, h := range j.drained {
		failures := j.Readiness.Unreached[h.Kubelet.NodeName]
		if masters := slices.Sorted(maps.Keys(failures)); len(masters) > 0 {
			j.hinder("kubelet-reach", h, fmt.Sprintf("the API on %s cannot reach the kubelet, which the node's conversion waits for: %v", few(masters), failures[masters[0]]),
				fmt.Sprintf("let the masters resolve %s, and reach its port 10250", h.Kubelet.NodeName))
		}
	}
}
