package kube

import (
	"context"
	"fmt"
	"slices"
)

// Spare returns an error if the pod's budget cannot do without it, by a count of the pods themselves.
// The API goes by the budget's status, in which the controller of 1.9 and 1.10 can undo an eviction's
// mark and so allow one too many (kubernetes/kubernetes#82149).
func (c *Client) Spare(ctx context.Context, pod *Pod) error {
	budgets, err := List[DisruptionBudget](ctx, c, DisruptionBudgets.In(pod.Metadata.Namespace), nil)
	if budgets = slices.DeleteFunc(budgets, func(b DisruptionBudget) bool { return !b.Covers(pod) }); err != nil || len(budgets) == 0 {
		return err
	}
	pods, err := List[Pod](ctx, c, Pods.In(pod.Metadata.Namespace), nil)
	if err != nil {
		return err
	}
	for _, budget := range budgets {
		others := 0
		for i := range pods {
			if other := &pods[i]; other.Metadata.UID != pod.Metadata.UID && other.Ready() && budget.Covers(other) {
				others++
			}
		}
		if others < budget.Status.DesiredHealthy {
			return fmt.Errorf("the disruption budget %s needs %d healthy pods, and would be left with %d", budget.Metadata.Name, budget.Status.DesiredHealthy, others)
		}
	}
	return nil
}
