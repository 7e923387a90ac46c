package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// evicted lists the pods that the drain of a host takes away. A master keeps those that cannot move.
func (j *judge) evicted(h *facts.Host) []*kube.Pod {
	if len(j.Nodes()) == 1 {
		return nil
	}
	var staying []*kube.Pod
	if h.Master {
		staying = j.API.Placement.Stranded(h.Kubelet.NodeName)
	}
	return slices.DeleteFunc(slices.Clone(j.API.Placement.PodsOn(h.Kubelet.NodeName)), func(pod *kube.Pod) bool {
		bare := pod.Controller().Kind == ""
		return !pod.Drains() || pod.Metadata.DeletionTimestamp != "" || slices.Contains(staying, pod) || h.Master && bare && !j.ForceDrain
	})
}

func podNames(pods []*kube.Pod, test func(*kube.Pod) bool) []string {
	var names []string
	for _, pod := range pods {
		if test(pod) {
			names = append(names, pod.Metadata.ID())
		}
	}
	return names
}

func barePods(j *judge) {
	for _, h := range j.drained {
		bare := podNames(j.evicted(h), func(pod *kube.Pod) bool { return pod.Controller().Kind == "" && (j.ForceDrain || !pod.Deploys()) })
		if deploying := podNames(j.evicted(h), (*kube.Pod).Deploys); len(deploying) > 0 && !j.ForceDrain {
			j.warn("rollouts", h, "the drain waits for these rollouts, if they are still under way: "+few(deploying), "let them finish, or cancel them with: oc rollout cancel")
		}
		switch {
		case len(bare) > 0 && j.ForceDrain:
			j.warn("bare-pods", h, "the drain deletes these pods, and nothing will recreate them: "+few(bare), "recreate them afterwards if they are needed")
		case len(bare) > 0:
			j.refuse("bare-pods", h, "nothing would recreate these pods after the drain: "+few(bare), "let them finish, give them a controller, or accept their loss with --force-drain")
		}
	}
}

func emptyDirs(j *judge) {
	var names []string
	for _, h := range j.drained {
		names = append(names, podNames(j.evicted(h), (*kube.Pod).HasEmptyDir)...)
	}
	if len(names) > 0 {
		j.warn("empty-dir", nil, "the drains delete the emptyDir data of these pods: "+few(names), "copy out what you need first")
	}
}

func budgets(j *judge) {
	guarded := map[string][]*kube.Pod{}
	for _, h := range j.drained {
		for _, pod := range j.evicted(h) {
			guarded[pod.Metadata.Namespace] = append(guarded[pod.Metadata.Namespace], pod)
		}
	}
	for _, budget := range j.API.Budgets {
		status, pods := budget.Status, podNames(guarded[budget.Metadata.Namespace], budget.Covers)
		if status.DisruptionsAllowed > 0 || len(pods) == 0 {
			continue
		}
		if status.DesiredHealthy >= status.ExpectedPods {
			j.refuse("disruption-budget", nil,
				fmt.Sprintf("the budget %s needs all %d of its pods, so no drain could evict %s", budget.Metadata.ID(), status.ExpectedPods, few(pods)),
				"add a replica, or relax the budget for the upgrade")
			continue
		}
		j.warn("disruption-budget", nil,
			fmt.Sprintf("the budget %s has %d of %d pods healthy, and allows no eviction until more are", budget.Metadata.ID(), status.CurrentHealthy, status.ExpectedPods),
			"repair its pods, or a drain will wait for them and then stop the run")
	}
}

// room finds the pods that are out of service while their node is.
func room(j *judge) {
	for _, h := range j.drained {
		if stranded := podNames(j.API.Placement.Stranded(h.Kubelet.NodeName), func(pod *kube.Pod) bool { return !j.redundantAddOn(pod) }); len(stranded) > 0 {
			j.warn("no-room", h, "these pods fit on no other node, and are out of service while this one is converted: "+few(stranded),
				"add a node that they can run on, or plan for the outage")
		}
	}
}

// redundantAddOn reports whether the pod is one of several that serve for each other.
func (j *judge) redundantAddOn(pod *kube.Pod) bool {
	return slices.ContainsFunc(j.AddOns(), func(a facts.AddOn) bool { return a.Owns(pod) && j.Redundant(a) })
}
