package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// UseAnsible is the remedy for what okdup does not support.
const UseAnsible = "upgrade this cluster with openshift-ansible"

// hostKinds finds on the hosts themselves what the inventory may not mention.
func hostKinds(c *Checker) {
	for _, h := range c.Nodes() {
		switch {
		case h.Files[facts.AtomicMarker].Exists():
			c.Refuse("unsupported-atomic", h, "okdup does not support Atomic Host", UseAnsible)
		case h.SystemContainer(h.NodeUnit()):
			c.Refuse("unsupported-containerized", h, "the node is a system container, which okdup does not support", UseAnsible)
		case !h.Package("-node").Installed() && !h.Containerized():
			c.Refuse("unsupported-containerized", h, fmt.Sprintf("%s is neither an installed package nor a unit that runs a Docker container", h.NodeUnit()),
				"check openshift_deployment_type; if that is right, "+UseAnsible)
		}
		if h.CRIO() && !h.Packages["cri-o"].Installed() {
			c.Refuse("unsupported-crio", h, "the kubelet uses a remote runtime, and the package cri-o is not installed; okdup supports neither another runtime nor CRI-O as a system container", UseAnsible)
		}
	}
	for _, h := range c.Members() {
		if h.SystemContainer("etcd") {
			c.Refuse("unsupported-containerized", h, "etcd is a system container, which okdup does not support", UseAnsible)
		}
	}
}

func releases(c *Checker) {
	from := c.Release.Previous()
	for _, h := range c.Nodes() {
		if own := h.Release(); h.NodeVersion() != "" && own != from && own != c.Release {
			c.Refuse("release", h, fmt.Sprintf("the host has %s %s, and okdup upgrades %s to %s", h.NodeUnit(), h.NodeVersion(), from, c.Release),
				"releases cannot be skipped or undone: for an older one, reach "+from.Name+" with openshift-ansible first")
		}
	}
}

// mastersTogether refuses a limit that parts the masters while they have work left.
func mastersTogether(c *Checker) {
	chosen := slices.DeleteFunc(c.Masters(), func(h *facts.Host) bool { return !c.Chosen(h) })
	if len(chosen) < len(c.Masters()) && slices.ContainsFunc(chosen, func(h *facts.Host) bool { return !c.Done(h) }) {
		c.Block("order", nil, "--limit names only some of the masters, and they can only be changed together", "name all of them, or none")
	}
}

// inventoryGroups drops the notes on assumed values: a cluster that lacks one has the default.
func inventoryGroups(c *Checker) {
	c.Report(slices.DeleteFunc(slices.Clone(c.GroupFindings), func(f diag.Finding) bool { return f.Severity == diag.Info })...)
}

func doubledPackages(c *Checker) {
	for _, h := range c.Nodes() {
		if len(h.Doubled) > 0 && h.Job() == "" {
			c.Refuse("yum-transaction", h, "a yum transaction was cut short, and left two versions of "+Few(h.Doubled), "finish it on the host: yum-complete-transaction --disableexcludes=main")
		}
	}
}

// installedDocker judges the Docker of each node that starts anew and keeps it.
func installedDocker(c *Checker) {
	for _, h := range c.startingNodes() {
		if h.NeedsDocker() && (h.NodeConverted() || !h.UpgradesDocker()) {
			c.DockerExec(h, h.Packages["docker"], "the host has", "drain the node, and run: yum --disableexcludes=main update docker")
		}
	}
}

// DockerExec refuses a build of Docker under which exec probes fail. source says where it comes from.
func (c *Checker) DockerExec(h *facts.Host, build host.Package, source, fix string) {
	if h.CRIO() || !facts.DockerCannotExec(build) {
		return
	}
	message := fmt.Sprintf("%s docker-%s-%s, which cannot run a command in a container, so the kubelet would kill the etcd and ovs pods again and again",
		source, build.Version, build.Release)
	c.RefuseUnlessResuming("docker-exec", h, message, fix)
}
