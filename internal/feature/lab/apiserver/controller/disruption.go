package controller

import (
	"slices"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// disruptionController keeps each budget's status, which is all that an eviction looks at.
func disruptionController(m *Manager) controller {
	sync := m.jobOn(api.DisruptionBudgets, func(budget api.Object) error {
		// Pods are counted inside the update, so an eviction meanwhile forces a recount.
		return m.updateStatus(api.DisruptionBudgets, budget, m.countBudget)
	})
	return func(event api.Event) {
		var budgets []api.Object
		switch event.Resource {
		case api.DisruptionBudgets:
			budgets = []api.Object{event.Object}
		case api.Pods:
			budgets = append(m.store.BudgetsOf(event.Object), m.store.BudgetsOf(event.Old)...)
		case api.Deployments, api.ReplicaSets, api.ReplicationControllers, api.StatefulSets:
			if replicas(event.Object) != replicas(event.Old) {
				budgets = m.store.List(api.DisruptionBudgets, event.Object.Namespace())
			}
		}
		for _, budget := range budgets {
			m.enqueue(sync.on(budget))
		}
	}
}

func (m *Manager) countBudget(budget api.Object) {
	selector, err := api.ParseSelector(budget.Map("spec", "selector"))
	pods := slices.DeleteFunc(m.store.List(api.Pods, budget.Namespace()), func(pod api.Object) bool {
		return err != nil || selector.Empty() || !selector.Matches(pod.LabelSet())
	})
	disrupted, current := api.Object{}, 0
	for _, pod := range pods {
		if since := budget.Get("status", "disruptedPods", pod.Name()); since != nil && !pod.Terminating() {
			disrupted[pod.Name()] = since
		} else if healthy(pod) {
			current++
		}
	}
	expected, desired, known := m.budgetTarget(budget.Map("spec"), pods)
	if !known {
		budget.Set(0, "status", "disruptionsAllowed")
		return
	}
	allowed := 0
	if expected > 0 {
		allowed = max(0, current-desired)
	}
	budget.Set(api.Object{"observedGeneration": generation(budget), "disruptedPods": disrupted, "disruptionsAllowed": allowed,
		"currentHealthy": current, "desiredHealthy": desired, "expectedPods": expected}, "status")
}

// budgetTarget needs the size of every pod's controller, unless the budget is a plain minimum.
func (m *Manager) budgetTarget(spec api.Object, pods []api.Object) (expected, desired int, known bool) {
	if minimum, plain := spec["minAvailable"].(int64); plain {
		return len(pods), int(minimum), true
	}
	sizes := map[string]int{}
	for _, pod := range pods {
		owner := m.controllerOf(pod)
		if parent := m.controllerOf(owner); parent.Kind() == api.Deployments.Kind {
			owner = parent
		}
		if owner.Get("spec", "replicas") == nil {
			return 0, 0, false
		}
		sizes[owner.UID()] = replicas(owner)
	}
	for _, size := range sizes {
		expected += size
	}
	if unavailable, err := api.Scale(spec["maxUnavailable"], expected, true); err == nil {
		return expected, max(0, expected-unavailable), true
	}
	desired, err := api.Scale(spec["minAvailable"], expected, true)
	return expected, desired, err == nil
}

func (m *Manager) controllerOf(object api.Object) api.Object {
	kind, name, _ := object.Controller()
	if r := api.OwnerResource(kind); r != nil {
		return m.store.Get(r, object.Namespace(), name)
	}
	return nil
}
