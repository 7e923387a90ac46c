package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// podLimits finds the nodes whose group lets them run fewer pods than they have.
func podLimits(c *Checker) {
	room, limits := map[string]int{}, map[*facts.Host]int{}
	for _, h := range c.Out {
		node := c.NodeOf(h)
		config := c.FinalConfig(h)
		if node == nil || config == "" || !c.Impact.On(h).NodeStarts {
			continue
		}
		limit := facts.NeedsOf(config).PodLimit(node.Cores())
		room[node.Metadata.Name] = limit - c.newcomers(h)
		if limit < node.PodLimit() && room[node.Metadata.Name] < len(c.API.Placement.PodsOn(node.Metadata.Name)) {
			limits[h] = limit
		}
	}
	if len(limits) == 0 {
		return
	}
	crowded := c.API.Placement.Crowded(room)
	for _, h := range c.Out {
		limit, exceeded := limits[h]
		if !exceeded {
			continue
		}
		name := h.Kubelet.NodeName
		message := fmt.Sprintf("the group %s lowers the node's limit from %d pods to %d, and it has %d to run",
			c.GroupName(h.Host), c.NodeOf(h).PodLimit(), limit, len(c.API.Placement.PodsOn(name))+c.newcomers(h))
		const fix = "raise max-pods or pods-per-core in the group's edits, or add nodes first"
		if crowded[name] > 0 {
			c.RefuseUnlessResuming("pod-limit", h, fmt.Sprintf("%s; %d of them would fit on no node", message, crowded[name]), fix)
		} else {
			c.Warn("pod-limit", h, message+"; the rest move to other nodes for good", "none, if that is meant; otherwise "+fix)
		}
	}
}

// newcomers counts the pods that a host's conversion adds to its node.
func (c *Checker) newcomers(h *facts.Host) int {
	count := 0
	for _, set := range h.DaemonSets() {
		present := slices.ContainsFunc(c.API.Placement.PodsOn(h.Kubelet.NodeName), func(pod *kube.Pod) bool { return pod.BelongsTo(set) })
		if !present && !h.NodeConverted() {
			count++
		}
	}
	if h.Master && !h.MasterConverted() {
		count += len(facts.MasterManifests)
	}
	if h.Master && h.Etcd && !h.EtcdConverted() {
		count++
	}
	return count
}
