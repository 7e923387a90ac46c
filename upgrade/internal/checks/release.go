package checks

import (
	"fmt"

	"github.com/okdup/okdup/internal/release"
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
