package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// podLimits finds the nodes whose group lets them run fewer pods than they have.
func podLimits(j *judge) {
	room, limits := map[string]int{}, map[*facts.Host]int{}
	for _, h := range j.drained {
		node := j.NodeOf(h)
		group, defined := j.GroupOf(h)
		if node == nil || !defined {
			continue
		}
		limit := facts.NeedsOf(group.Data[nodegroup.NodeConfigKey]).PodLimit(node.Cores())
		room[node.Metadata.Name] = limit - j.newcomers(h)
		if limit < node.PodLimit() && room[node.Metadata.Name] < len(j.API.Placement.PodsOn(node.Metadata.Name)) {
			limits[h] = limit
		}
	}
	if len(limits) == 0 {
		return
	}
	crowded := j.API.Placement.Crowded(room)
	for _, h := range j.drained {
		limit, exceeded := limits[h]
		if !exceeded {
			continue
		}
		name := h.Kubelet.NodeName
		message := fmt.Sprintf("the group %s lowers the node's limit from %d pods to %d, and it has %d to run",
			h.Group, j.NodeOf(h).PodLimit(), limit, len(j.API.Placement.PodsOn(name))+j.newcomers(h))
		const fix = "raise max-pods or pods-per-core in the group's edits, or add nodes first"
		if crowded[name] > 0 {
			j.hinder("pod-limit", h, fmt.Sprintf("%s; %d of them would fit on no node", message, crowded[name]), fix)
		} else {
			j.warn("pod-limit", h, message+"; the rest move to other nodes for good", "none, if that is meant; otherwise "+fix)
		}
	}
}

// newcomers counts the pods that a host's conversion adds to its node.
func (j *judge) newcomers(h *facts.Host) int {
	count := 0
	for _, set := range h.DaemonSets() {
		present := slices.ContainsFunc(j.API.Placement.PodsOn(h.Kubelet.NodeName), func(pod *kube.Pod) bool { return pod.BelongsTo(set) })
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
