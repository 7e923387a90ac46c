package checks

import (
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Evicted lists the pods that the drain of a host takes away. A master keeps those that cannot move.
func (c *Checker) Evicted(h *facts.Host) []*kube.Pod {
	if c.SingleNode() {
		return nil
	}
	var staying []*kube.Pod
	if h.Master {
		staying = c.API.Placement.Stranded(h.Kubelet.NodeName)
	}
	return slices.DeleteFunc(slices.Clone(c.API.Placement.PodsOn(h.Kubelet.NodeName)), func(pod *kube.Pod) bool {
		bare := pod.Controller().Kind == ""
		return !pod.Drains() || pod.Metadata.DeletionTimestamp != "" || slices.Contains(staying, pod) || h.Master && bare && !c.ForceDrain
	})
}

// PodNames names the pods that pass a test.
func PodNames(pods []*kube.Pod, test func(*kube.Pod) bool) []string {
	var names []string
	for _, pod := range pods {
		if test(pod) {
			names = append(names, pod.Metadata.ID())
		}
	}
	return names
}

func barePods(c *Checker) {
	for _, h := range c.Out {
		bare := PodNames(c.Evicted(h), func(pod *kube.Pod) bool { return pod.Controller().Kind == "" && (c.ForceDrain || !pod.Deploys()) })
		if deploying := PodNames(c.Evicted(h), (*kube.Pod).Deploys); len(deploying) > 0 && !c.ForceDrain {
			c.Warn("rollouts", h, "the drain waits for these rollouts, if they are still under way: "+Few(deploying), "let them finish, or cancel them with: oc rollout cancel")
		}
		switch {
		case len(bare) > 0 && c.ForceDrain:
			c.Warn("bare-pods", h, "the drain deletes these pods, and nothing will recreate them: "+Few(bare), "recreate them afterwards if they are needed")
		case len(bare) > 0:
			c.Refuse("bare-pods", h, "nothing would recreate these pods after the drain: "+Few(bare), "let them finish, give them a controller, or accept their loss with --force-drain")
		}
	}
}

func (c *Checker) evictedByNamespace() map[string][]*kube.Pod {
	pods := map[string][]*kube.Pod{}
	for _, h := range c.Out {
		for _, pod := range c.Evicted(h) {
			pods[pod.Metadata.Namespace] = append(pods[pod.Metadata.Namespace], pod)
		}
	}
	return pods
}

func budgets(c *Checker) {
	guarded, stranded := c.evictedByNamespace(), map[*facts.Host][]*kube.Pod{}
	for _, h := range c.Out {
		// A master keeps the pods that cannot move. A node that is part-way offers no room now, but will by then.
		if !h.Master && len(c.API.Budgets) > 0 && !c.Resuming {
			stranded[h] = c.API.Placement.Stranded(h.Kubelet.NodeName)
		}
	}
	for _, budget := range c.API.Budgets {
		status, pods := budget.Status, PodNames(guarded[budget.Metadata.Namespace], budget.Covers)
		if len(pods) == 0 {
			continue
		}
		if status.DisruptionsAllowed > 0 {
			c.budgetOutlasts(budget, stranded)
			continue
		}
		if status.DesiredHealthy >= status.ExpectedPods {
			c.Refuse("disruption-budget", nil,
				fmt.Sprintf("the budget %s needs all %d of its pods, so no drain could evict %s", budget.Metadata.ID(), status.ExpectedPods, Few(pods)),
				"add a replica, or relax the budget for the run")
			continue
		}
		c.Warn("disruption-budget", nil,
			fmt.Sprintf("the budget %s has %d of %d pods healthy, and allows no eviction until more are", budget.Metadata.ID(), status.CurrentHealthy, status.ExpectedPods),
			"repair its pods, or a drain will wait for them and then stop the run")
	}
}

// budgetOutlasts matters because an evicted pod whose successor cannot start uses up its budget for good.
func (c *Checker) budgetOutlasts(budget kube.DisruptionBudget, stranded map[*facts.Host][]*kube.Pod) {
	for _, h := range c.Out {
		if pods := PodNames(stranded[h], budget.Covers); len(pods) > budget.Status.DisruptionsAllowed {
			c.Refuse("disruption-budget", h,
				fmt.Sprintf("the budget %s spares %d of its pods, and these fit on no other node, so the drain would block: %s", budget.Metadata.ID(), budget.Status.DisruptionsAllowed, Few(pods)),
				"add a node that they can run on, or relax the budget for the run")
		}
	}
}

// sharedBudgets finds the pods that the API never evicts: those under more than one budget.
func sharedBudgets(c *Checker) {
	guarded, first := c.evictedByNamespace(), map[*kube.Pod]string{}
	for _, budget := range c.API.Budgets {
		other := ""
		shared := PodNames(guarded[budget.Metadata.Namespace], func(pod *kube.Pod) bool {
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
			c.Refuse("shared-budget", nil, fmt.Sprintf("the budgets %s and %s both cover these pods, and the API evicts no pod that has two: %s", other, budget.Metadata.ID(), Few(shared)),
				"narrow or delete one of the budgets")
		}
	}
}

// slowPods finds the pods that would not be gone in a drain's time.
func slowPods(c *Checker) {
	const overdue = 10 * time.Minute
	limit := c.Settings.Rollout.DrainTimeout
	for _, h := range c.Out {
		if slow := PodNames(c.Evicted(h), func(pod *kube.Pod) bool { return float64(pod.Spec.TerminationGracePeriodSeconds) > limit.Seconds() }); len(slow) > 0 {
			c.Warn("slow-pods", h, fmt.Sprintf("these pods may take longer to end than the %s that a drain waits: %s", limit, Few(slow)), "raise openshift_upgrade_nodes_drain_timeout")
		}
		stuck := PodNames(c.API.Placement.PodsOn(h.Kubelet.NodeName), func(pod *kube.Pod) bool {
			due, err := time.Parse(time.RFC3339, pod.Metadata.DeletionTimestamp)
			return pod.Drains() && err == nil && c.Now.Sub(due) > overdue
		})
		waits := !c.Impact.On(h).MayBeDead || h.KubeletAlive(c.NodeOf(h))
		if len(stuck) > 0 && waits && !c.SingleNode() && !c.PartWay(h) {
			c.RefuseUnlessResuming("stuck-pods", h, "these pods are long overdue to end, and the drain would wait for them in vain: "+Few(stuck),
				"look for finalizers or busy volumes; as a last resort: oc delete pod --grace-period=0 --force")
		}
	}
}

// batchRoom finds the pods that have somewhere to go only while their node is out alone.
func batchRoom(c *Checker) {
	var workers []string
	for _, h := range c.Out {
		if h.Worker() {
			workers = append(workers, h.Kubelet.NodeName)
		}
	}
	window := c.Settings.Rollout.Window(len(workers))
	if window == 1 {
		return
	}
	var pods []string
	// The first worker goes alone.
	for batch := range slices.Chunk(workers[1:], window) {
		pods = append(pods, PodNames(c.API.Placement.Stranded(batch...), func(pod *kube.Pod) bool {
			return !c.redundantAddOn(pod) && !slices.Contains(c.API.Placement.Stranded(pod.Spec.NodeName), pod)
		})...)
	}
	if len(pods) > 0 {
		c.Warn("batch-room", nil, fmt.Sprintf("with %d workers out at once, these pods fit on no node that is left: %s", window, Few(pods)),
			"lower openshift_upgrade_nodes_serial, or plan for the outage")
	}
}

// room finds the pods that are out of service while their node is.
func room(c *Checker) {
	for _, h := range c.Out {
		if c.Impact.On(h).Leaves {
			continue
		}
		if stranded := PodNames(c.API.Placement.Stranded(h.Kubelet.NodeName), func(pod *kube.Pod) bool { return !c.redundantAddOn(pod) }); len(stranded) > 0 {
			c.Warn("no-room", h, "these pods fit on no other node, and are out of service during this one's turn: "+Few(stranded),
				"add a node that they can run on, or plan for the outage")
		}
	}
}

// redundantAddOn reports whether the pod belongs to an add-on that has other replicas.
func (c *Checker) redundantAddOn(pod *kube.Pod) bool {
	return slices.ContainsFunc(c.AddOns(), func(a target.AddOn) bool { return a.Owns(pod) && c.Redundant(a.AddOn) })
}
