package checks

import (
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

func (c *Checker) oldNetworkPods(h *facts.Host) []string {
	return PodNames(c.OldNetworkPods(h), func(*kube.Pod) bool { return true })
}

func networkPods(c *Checker) {
	for _, h := range c.Affected(func(e change.Effects) bool { return e.NetworkRenewed }) {
		if old := c.oldNetworkPods(h); len(old) > 0 {
			c.Warn("network-pods", h, "these pods run another image than their DaemonSet names, so the node is drained again to replace them: "+Few(old),
				"none; to leave them for later, leave the node out with --limit")
		}
	}
}

// NetworkPodAspects is empty for a cluster without such pods.
func NetworkPodAspects(v *target.View) []Aspect {
	deployed := func(set kube.Ref) bool { return v.API.DaemonSets[set.Name].Metadata.Name != "" }
	if v.API == nil || !slices.ContainsFunc(facts.NetworkSets, deployed) {
		return nil
	}
	return []Aspect{{
		Name: "network-pods", Claim: "no sdn or ovs pod runs an older image than its DaemonSet", ReadsAPI: true, Check: verifyNetworkPods,
		Count: CountNodes("nodes run no sdn or ovs pod with an older image than its DaemonSet", expected),
	}}
}

func verifyNetworkPods(c *Checker) {
	for _, h := range expected(c) {
		if old := c.oldNetworkPods(h); len(old) > 0 {
			c.Refuse("", h, "these pods run an old image: "+Few(old), finish)
		}
	}
}
