package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// This file judges what new taints and labels do to the pods, and reports those that a run leaves as they are.

func (in Input) markedNodes() []*facts.Host {
	return in.Where(func(h *facts.Host) bool { return in.Impact.On(h).Marks != nil && in.NodeOf(h) != nil })
}

// markedNode is the Node of one of the markedNodes, before and after.
func (in Input) markedNode(h *facts.Host) (before, after *kube.Node) {
	before = in.NodeOf(h)
	return before, facts.Marked(before, *in.Impact.On(h).Marks)
}

// expelledPods cannot be waived, since the change itself would refuse.
func expelledPods(c *Checker) {
	for _, h := range c.markedNodes() {
		before, after := c.markedNode(h)
		var drained []*kube.Pod
		if c.Impact.On(h).Drained {
			drained = c.Evicted(h)
		}
		expelled := PodNames(c.API.Placement.PodsOn(before.Metadata.Name), func(pod *kube.Pod) bool {
			return pod.ExpelledBy(before, after) && !slices.Contains(drained, pod)
		})
		if len(expelled) == 0 {
			continue
		}
		report := c.Block
		if c.Resuming {
			report = c.Warn
		}
		report("expelled-pods", h, "a new NoExecute taint, or a label that no longer matches, would end these pods whatever their budgets and data: "+Few(expelled),
			"change their tolerations or selectors; or move them first with 'oc adm drain', and uncordon the node; to end them on purpose, make that change yourself")
	}
}

// shutOutDaemons finds the pods that stay under a new taint, and that their DaemonSet would not put back.
func shutOutDaemons(c *Checker) {
	for _, h := range c.markedNodes() {
		before, after := c.markedNode(h)
		var needed, others []string
		for _, pod := range c.API.Placement.PodsOn(before.Metadata.Name) {
			switch {
			case pod.Drains() || !pod.ShutOutBy(before, after) || pod.ExpelledBy(before, after):
			case pod.BelongsTo(h.DaemonSets()...):
				needed = append(needed, pod.Workload().String())
			default:
				others = append(others, pod.Workload().String())
			}
		}
		const fix = "give them a toleration first"
		if len(needed) > 0 {
			c.RefuseUnlessResuming("shut-out-pods", h, "the node cannot work without these, and under its new taint they would not replace their pods: "+Few(needed), fix)
		}
		if len(others) > 0 {
			c.Warn("shut-out-pods", h, "these keep their pods on the node, but under its new taint do not replace them: "+Few(others), fix)
		}
	}
}

// roomAfterMarks finds the pods that have nowhere to go once every Node has its taints and labels.
func roomAfterMarks(c *Checker) {
	marked := c.markedNodes()
	if len(marked) == 0 {
		return
	}
	// The pods that are shut out wait together, on a node that does not exist.
	const nowhere = "(nowhere)"
	shutOut := map[*kube.Pod]bool{}
	for _, h := range marked {
		before, after := c.markedNode(h)
		for _, pod := range c.API.Placement.PodsOn(before.Metadata.Name) {
			shutOut[pod] = pod.Drains() && pod.Controller().Kind != "" && pod.ShutOutBy(before, after)
		}
	}
	pods := slices.Clone(c.API.Pods)
	for i := range pods {
		if shutOut[&c.API.Pods[i]] {
			pods[i].Spec.NodeName = nowhere
		}
	}
	future := kube.NewPlacement(c.futureNodes(), pods)
	if homeless := future.Stranded(nowhere); len(homeless) > 0 {
		c.RefuseUnlessResuming("shut-out-pods", nil,
			"with the new taints and labels some pods of these workloads fit on no node, once they are replaced: "+Few(WorkloadsOf(homeless)),
			"give them a toleration first, or add a node that they can run on")
	}
	for _, h := range c.Out {
		known := PodNames(c.API.Placement.Stranded(h.Kubelet.NodeName), (*kube.Pod).Drains)
		stranded := PodNames(future.Stranded(h.Kubelet.NodeName), func(pod *kube.Pod) bool { return !slices.Contains(known, pod.Metadata.ID()) })
		if len(stranded) > 0 {
			c.Warn("no-room", h, "with the new taints and labels these pods fit on no other node, and may be out of service during this one's turn: "+Few(stranded),
				"change the taints and labels in a run of their own, afterwards")
		}
	}
}

// futureNodes are the Nodes as the run leaves them.
func (c *Checker) futureNodes() []kube.Node {
	changed := map[string]*kube.Node{}
	for _, h := range c.Affected(func(e change.Effects) bool { return e.Marks != nil || e.Move != nil }) {
		node, effects := c.NodeOf(h), c.Impact.On(h)
		if node == nil {
			continue
		}
		if effects.Move != nil {
			node = facts.Marked(node, nodegroup.MarkEdit{Put: nodegroup.Marks{Labels: c.GroupMarks(h).Labels}, Removed: nodegroup.Marks{Labels: effects.Move.Dropped}})
		}
		if effects.Marks != nil {
			node = facts.Marked(node, *effects.Marks)
		}
		node.Spec.Unschedulable = !c.InService(node)
		changed[node.Metadata.Name] = node
	}
	nodes := slices.Clone(c.API.Nodes)
	for i := range nodes {
		if node := changed[nodes[i].Metadata.Name]; node != nil {
			nodes[i] = *node
		}
	}
	return nodes
}

// ignoredMarks is for an operation that sets none.
func (c *Checker) ignoredMarks() {
	for _, h := range c.ChosenNodes() {
		edit := steps.PendingMarks(c.View, h)
		if pending := slices.Concat(edit.Put.Spelled(), edit.Removed.Spelled()); len(pending) > 0 && c.Impact.On(h).Marks == nil {
			c.Warn(NoEffect, h, "only a change of the node groups sets and removes taints and host labels, so these wait: "+Few(pending),
				"plan and apply again once this run has ended")
		}
	}
}

// ForeignMarks reports the taints and labels that stay against the inventory, since okdup did not put them there.
func ForeignMarks(c *Checker) {
	for _, h := range c.ChosenNodes() {
		node := c.NodeOf(h)
		if node == nil {
			continue
		}
		for _, mark := range steps.PendingMarks(c.View, h).Foreign.Spelled() {
			c.Warn(NoEffect, h, "somebody else gave the Node the "+mark+", and okdup does not overwrite that value",
				"remove it, and apply again: "+removal(mark))
		}
		for _, mark := range c.leftTaints(h, node).Spelled() {
			c.Warn(NoEffect, h, "the node's group loses the "+mark+", and the Node keeps it, since okdup did not put it there",
				"remove it yourself: "+removal(mark))
		}
	}
}

// leftTaints are those that the Node has from its kubelet or from a person, and that its group no longer names.
func (c *Checker) leftTaints(h *facts.Host, node *kube.Node) nodegroup.Marks {
	config := facts.WithoutNodeIdentity(h.Files[h.Kubelet.ConfigPath].Content)
	left := facts.RegisteredMarks(config).Among(facts.MarksOf(node)).Taints
	wanted, own := c.GroupMarks(h).Taints, facts.OwnMarks(node).Taints
	maps.DeleteFunc(left, func(id, _ string) bool {
		_, isWanted := wanted[id]
		_, isOwn := own[id]
		return isWanted || isOwn
	})
	return nodegroup.Marks{Taints: left}
}

// removal is the command that takes a spelled mark off a Node.
func removal(mark string) string {
	kind, pair, _ := strings.Cut(mark, " ")
	key, value, _ := strings.Cut(pair, "=")
	if _, effect, _ := strings.Cut(value, ":"); kind == "taint" {
		return fmt.Sprintf("oc adm taint node NODE %s:%s-", key, effect)
	}
	return fmt.Sprintf("oc label node NODE %s-", key)
}
