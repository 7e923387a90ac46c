package checks

import (
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// evicted lists the pods that the drain of a host takes away. A master keeps those that cannot move.
func (j *judge) evicted(h *facts.Host) []*kube.Pod {
	if j.SingleNode() {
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

func (j *judge) evictedByNamespace() map[string][]*kube.Pod {
	pods := map[string][]*kube.Pod{}
	for _, h := range j.drained {
		for _, pod := range j.evicted(h) {
			pods[pod.Metadata.Namespace] = append(pods[pod.Metadata.Namespace], pod)
		}
	}
	return pods
}

func budgets(j *judge) {
	guarded, stranded := j.evictedByNamespace(), map[*facts.Host][]*kube.Pod{}
	for _, h := range j.drained {
		// A master keeps the pods that cannot move. A node that is part-way offers no room now, but will by then.
		if !h.Master && len(j.API.Budgets) > 0 && !j.interrupted {
			stranded[h] = j.API.Placement.Stranded(h.Kubelet.NodeName)
		}
	}
	for _, budget := range j.API.Budgets {
		status, pods := budget.Status, podNames(guarded[budget.Metadata.Namespace], budget.Covers)
		if len(pods) == 0 {
			continue
		}
		if status.DisruptionsAllowed > 0 {
			j.budgetOutlasts(budget, stranded)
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

// budgetOutlasts rests on this: a pod whose successor cannot start never gives its eviction back.
func (j *judge) budgetOutlasts(budget kube.DisruptionBudget, stranded map[*facts.Host][]*kube.Pod) {
	for _, h := range j.drained {
		if pods := podNames(stranded[h], budget.Covers); len(pods) > budget.Status.DisruptionsAllowed {
			j.refuse("disruption-budget", h,
				fmt.Sprintf("the budget %s spares %d of its pods, and these fit on no other node, so the drain would block: %s", budget.Metadata.ID(), budget.Status.DisruptionsAllowed, few(pods)),
				"add a node that they can run on, or relax the budget for the upgrade")
		}
	}
}

// sharedBudgets finds the pods that the API never evicts: those under more than one budget.
func sharedBudgets(j *judge) {
	guarded, first := j.evictedByNamespace(), map[*kube.Pod]string{}
	for _, budget := range j.API.Budgets {
		other := ""
		shared := podNames(guarded[budget.Metadata.Namespace], func(pod *kube.Pod) bool {
			if !budget.Covers(pod) {
				return false
			} else if first[pod] == "" {
				first[pod] = budget.Metadata.ID()
				return false
			}
			other = first[pod]
			return true
		})
		if len(shared) > 0 {
			j.refuse("shared-budget", nil, fmt.Sprintf("the budgets %s and %s both cover these pods, and the API evicts no pod that has two: %s", other, budget.Metadata.ID(), few(shared)),
				"narrow or delete one of the budgets")
		}
	}
}

// slowPods finds the pods that would not be gone in a drain's time.
func slowPods(j *judge) {
	const overdue = 10 * time.Minute
	limit := j.Settings.Rollout.DrainTimeout
	for _, h := range j.drained {
		if slow := podNames(j.evicted(h), func(pod *kube.Pod) bool { return float64(pod.Spec.TerminationGracePeriodSeconds) > limit.Seconds() }); len(slow) > 0 {
			j.warn("slow-pods", h, fmt.Sprintf("these pods may take longer to end than the %s that a drain waits: %s", limit, few(slow)), "raise openshift_upgrade_nodes_drain_timeout")
		}
		stuck := podNames(j.API.Placement.PodsOn(h.Kubelet.NodeName), func(pod *kube.Pod) bool {
			due, err := time.Parse(time.RFC3339, pod.Metadata.DeletionTimestamp)
			return pod.Drains() && err == nil && j.Now.Sub(due) > overdue
		})
		if len(stuck) > 0 && !j.SingleNode() && !j.PartWay(h) {
			j.hinder("stuck-pods", h, "these pods are long overdue to end, and the drain would wait for them in vain: "+few(stuck),
				"look for finalizers or busy volumes; as a last resort: oc delete pod --grace-period=0 --force")
		}
	}
}

// batchRoom finds the pods that have somewhere to go only while their node is out alone.
func batchRoom(j *judge) {
	var workers []string
	for _, h := range j.drained {
		if h.Worker() {
			workers = append(workers, h.Kubelet.NodeName)
		}
	}
	window := j.Settings.Rollout.Window(len(workers))
	if window == 1 {
		return
	}
	var pods []string
	// The first worker goes alone.
	for batch := range slices.Chunk(workers[1:], window) {
		pods = append(pods, podNames(j.API.Placement.Stranded(batch...), func(pod *kube.Pod) bool {
			return !j.redundantAddOn(pod) && !slices.Contains(j.API.Placement.Stranded(pod.Spec.NodeName), pod)
		})...)
	}
	if len(pods) > 0 {
		j.warn("batch-room", nil, fmt.Sprintf("with %d workers out at once, these pods fit on no node that is left: %s", window, few(pods)),
			"lower openshift_upgrade_nodes_serial, or plan for the outage")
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
