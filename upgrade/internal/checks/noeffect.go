package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/dockerauth"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// NoEffect is the check that names a flag, hook or variable on which a run will not act.
const NoEffect = "no-effect"

// NothingInstalled reports the flags and variables that only an operation which installs something acts on.
var NothingInstalled = []Check{pins, ignoredInRollout, ignoredImages, ignoredReboot, ignoredInstalls}

// ignoredVariables holds for any operation. A variable counts only where a host is not as it says, so that a settled inventory is quiet.
func ignoredVariables(c *Checker) {
	for _, h := range c.ChosenNodes() {
		c.ignoredFiles(h)
	}
	c.ignoredMarks()
	if first := c.Inventory.Host(c.FirstMaster().Name); c.API != nil {
		c.ignoredOVS(first)
		c.ignoredCatalog(first)
	}
}

func ignoredInstalls(c *Checker) {
	for _, h := range c.ChosenNodes() {
		c.ignoredSupplies(h)
		c.ignoredExcluders(h, c.Inventory.Host(h.Name))
	}
	c.ignoredMigrations(c.Inventory.Host(c.FirstMaster().Name))
}

// UnrunHooks reports the hooks of the hosts that an operation changes without running any.
func UnrunHooks(operation string) Check {
	return func(c *Checker) {
		c.unrunHooks(c.Affected(func(e change.Effects) bool { return e.Changed }), operation)
	}
}

func (c *Checker) unrunHooks(hosts []*facts.Host, operation string) {
	for _, h := range hosts {
		for _, k := range h.Hooks {
			c.ignoredAt(k.At, h, fmt.Sprintf("%s (%s) does not run in %s", k.Point, k.Path, operation),
				"if the host needs what it does, do that yourself")
		}
	}
}

func (c *Checker) ignoredAt(at inventory.Position, h *facts.Host, message, fix string) {
	c.findings = append(c.findings, diag.Finding{Check: NoEffect, Severity: diag.Warning, Host: h.Name, File: at.File, Line: at.Line, Message: message, Fix: fix})
}

func ignoredInRollout(c *Checker) {
	moved := c.movedNodes()
	hookless := func(h *facts.Host) bool { return !c.Impact.On(h).RunsHooks && !c.PartWay(h) }
	for _, h := range moved {
		if h.Master {
			c.unrunHooks([]*facts.Host{h}, "a change of the node groups")
		} else if hookless(h) {
			c.unrunHooks([]*facts.Host{h}, "a change of the node groups that needs no drain")
		}
	}
	// The inventory's hooks wait for the next update. One on the command line is meant for this run.
	for _, h := range c.Where(func(h *facts.Host) bool { return len(moved) == 0 && c.Chosen(h) && hookless(h) }) {
		for _, k := range h.Hooks {
			if k.At.File == "-e" {
				c.ignoredAt(k.At, h, fmt.Sprintf("%s does not run, since there is no upgrade or update to make", k.Point), "run it yourself")
			}
		}
	}
	if c.Settings.RepositoryURL != "" {
		c.Warn(NoEffect, nil, "--repo-url has no effect, since no package is to be installed", "to update the cluster from that repository, add --to BUILD")
	}
	if len(moved) > 0 && c.Settings.Rollout.MaxFailPercent > 0 {
		c.Warn(NoEffect, nil, "openshift_upgrade_nodes_max_fail_percentage has no effect: a change of the node groups stops at the first node that fails on it", "none")
	}
	for _, h := range moved {
		if h.RebootMaster {
			c.Warn(NoEffect, h, "openshift_rolling_restart_mode=system has no effect: a change of the node groups reboots no master", "reboot it yourself, if it needs that")
		}
	}
}

// ignoredImages leaves tags to the check update-pin.
func ignoredImages(c *Checker) {
	if !c.Settings.NamesImages() || c.API == nil {
		return
	}
	repository := func(image string) string {
		name, _ := release.SplitFormat(image)
		return strings.TrimPrefix(name, "docker.io/")
	}
	var kept []string
	for _, use := range c.ImageUses() {
		if repository(use.Now) != repository(use.Wanted) {
			kept = append(kept, repository(use.Now))
		}
	}
	if len(kept) > 0 {
		kept = slices.Compact(slices.Sorted(slices.Values(kept)))
		c.Warn(NoEffect, nil, "the inventory's images take effect only in an upgrade or update, so the cluster goes on using "+Few(kept),
			"keep those within reach; an update with --to BUILD replaces them")
	}
}

// ignoredReboot refuses before drains that would be in vain, but lets a finished command be run again.
func ignoredReboot(c *Checker) {
	rebooted := func(h *facts.Host) bool { return h.Worker() && c.Impact.On(h).Rebooted }
	if !c.Reboot || slices.ContainsFunc(c.Hosts, rebooted) {
		return
	}
	severity := diag.Warning
	if len(c.movedNodes()) > 0 && !c.Journal.Open() {
		severity = diag.Error
	}
	c.Add(severity, NoEffect, nil, "--reboot reboots only the workers whose software or configuration changes, and this run has none",
		"leave it out; to reboot a node, drain it with 'oc adm drain' first")
}

func (c *Checker) ignoredFiles(h *facts.Host) {
	converted := h.ConfigMapName() != ""
	for _, w := range h.Written {
		fix := "make that change on the host, and restart what reads the file"
		switch {
		case hasLine(string(h.Files[w.Path].Content), w.Line):
		case converted:
			c.ignoredAt(w.At, h, fmt.Sprintf("%s takes effect only as a node is upgraded from %s, so %s stays without %s", w.Variable, release.Oldest.Name, w.Path, w.Line), fix)
		case w.Variable == "openshift_node_dnsmasq_neg_ttl" && !h.DNS.CacheNegative:
			c.ignoredAt(w.At, h, w.Variable+" has no effect while dnsmasq caches no negative answer", "also set openshift_node_dnsmasq_no_negcache=false")
		case strings.HasSuffix(w.Variable, "debug_level"):
			if own, _ := facts.SplitOptions(h.Kubelet.Sysconfig.Get("OPTIONS")); own != "" && own != "2" && own != h.LogLevel {
				c.ignoredAt(w.At, h, fmt.Sprintf("%s has no effect, since the node keeps its own log level, %s", w.Variable, own), "change --loglevel in "+w.Path)
			}
		}
	}
	if docker := h.Packages["docker"]; converted && docker.Installed() && facts.VersionBefore(docker.Version, h.Docker) {
		c.Warn(NoEffect, h, fmt.Sprintf("docker_version takes effect only as a node is upgraded from %s, so Docker stays at %s", release.Oldest.Name, docker.Version),
			"drain the node, and update Docker yourself")
	}
}

var spacesAndQuotes = strings.NewReplacer(" ", "", "\t", "", "\r", "", `"`, "", "'", "")

func hasLine(content, line string) bool {
	return slices.Contains(strings.Split(spacesAndQuotes.Replace(content), "\n"), line)
}

// ignoredSupplies covers what only the prepare phase of an upgrade or update writes.
func (c *Checker) ignoredSupplies(h *facts.Host) {
	const fix = "none, if it can wait for the next update; otherwise make that change on the host"
	for _, repository := range h.Repositories {
		if !sameAddress(presentAddress(h, repository), repository.Address()) {
			c.ignoredAt(repository.At, h, "openshift_additional_repos takes effect only in an upgrade or update, so the host does not get the baseurl of "+repository.Name, fix)
		}
	}
	if h.Login == nil {
		return
	}
	registry := c.LoginRegistry(h)
	for _, path := range facts.LoginFiles {
		if file, err := dockerauth.Parse(h.Files[path].Content); err == nil && file.Get(registry) != h.EncodedLogin() {
			c.Warn(NoEffect, h, fmt.Sprintf("oreg_auth_user and its password take effect only in an upgrade or update, so %s does not get that login for %s", path, registry), fix)
		}
	}
}
