package kube

import (
	"maps"
	"slices"
	"strconv"
)

// Crowded counts, by node, the pods that would run nowhere if some nodes took only so many.
func (p *Placement) Crowded(limits map[string]int) map[string]int {
	limited := &Placement{nodes: slices.Clone(p.nodes), onNode: p.onNode}
	for i := range limited.nodes {
		node := &limited.nodes[i]
		if limit, set := limits[node.Metadata.Name]; set {
			allocatable := map[string]string{}
			maps.Copy(allocatable, node.Status.Allocatable)
			allocatable["pods"] = strconv.Itoa(limit)
			node.Status.Allocatable = allocatable
		}
	}
	limited.weigh()
	crowded := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		surplus := len(p.onNode[name]) - limits[name]
		for _, pod := range p.onNode[name] {
			if surplus > 0 && pod.Drains() && limited.place(pod) {
				surplus--
			}
		}
		if surplus > 0 {
			crowded[name] = surplus
		}
	}
	return crowded
}

// place adds the pod to the load of the first node that has room for it.
func (p *Placement) place(pod *Pod) bool {
	wanted := requested(pod)
	for _, i := range p.nodesFor(pod.Spec.PodSpec) {
		if p.loads[i].fits(pod, wanted) {
			p.loads[i].add(pod, wanted)
			return true
		}
	}
	return false
}

// PodLimit is how many pods the node takes now.
func (n *Node) PodLimit() int {
	pods, _ := thousandths(n.Status.Allocatable["pods"]) // a node that has not reported takes none
	return int(pods / 1000)
}

// Cores is how many processors the kubelet counts.
func (n *Node) Cores() int {
	cores, _ := thousandths(n.Status.Capacity["cpu"]) // a node that has not reported has none
	return int(cores / 1000)
}
