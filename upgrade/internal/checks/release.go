package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Stragglers finds the hosts that are behind the release, in an operation that would leave them there.
func Stragglers(c *Checker) {
	for _, h := range c.Nodes() {
		if c.Release != release.Default && (!h.Converted() || !h.HasPackagesOf(c.Release)) {
			message := fmt.Sprintf("the cluster runs %s, and the host, with %s %s, is not a complete node of it", c.Release, h.NodeUnit(), h.NodeVersion())
			c.Block("release", h, message, "finish the upgrade, with: okdup plan --to "+c.Release.Name)
		}
	}
}

// NoReleaseSkipped finds the nodes that an upgrade would have to take past a release, or would leave two behind the masters.
func NoReleaseSkipped(c *Checker) {
	listed := map[string]bool{}
	for _, h := range c.Nodes() {
		listed[h.Kubelet.NodeName] = true
		if !h.Release().After(release.Oldest) || h.ConfigMapName() == "" {
			c.Block("release", h, fmt.Sprintf("the host, with %s %s, is not a node of %s yet, and a release cannot be skipped", h.NodeUnit(), h.NodeVersion(), c.Leaves),
				"take it out of the inventory, and install it anew at "+c.Release.Name)
		}
	}
	if c.API == nil || !c.MastersUntouched() {
		return
	}
	for _, node := range c.API.Nodes {
		if !listed[node.Metadata.Name] && node.Runs(release.Oldest.Kubernetes) {
			c.Refuse("version-skew", nil, fmt.Sprintf("the Node %s is still at %s, and masters may be only one release ahead of a node", node.Metadata.Name, release.Oldest),
				"add its host to [nodes], or delete the Node if it is gone")
		}
	}
}

// NoKubeletAhead finds the nodes that would keep the newer release while the API goes back.
func NoKubeletAhead(c *Checker) {
	if c.API == nil || !slices.ContainsFunc(c.Masters(), func(h *facts.Host) bool { return !c.MasterDone(h) }) {
		return
	}
	for _, h := range c.Nodes() {
		node := c.NodeOf(h)
		switch {
		case h.Release() != c.Leaves:
		case c.Chosen(h) && c.Inspections[h.Name].Before == nil:
			c.Block("version-skew", h, fmt.Sprintf("the host has no stored packages of %s to go back to", c.Release),
				fmt.Sprintf("drain it, stop %s there, and leave it out with --limit 'all:!%s'", h.NodeUnit(), h.Name))
		case !c.Chosen(h) && node != nil && node.Ready():
			c.Refuse("version-skew", h, fmt.Sprintf("the node is left out and works at %s, and no kubelet may be newer than the API", c.Leaves),
				fmt.Sprintf("leave --limit out; or drain the node, and stop %s there", h.NodeUnit()))
		}
	}
}
