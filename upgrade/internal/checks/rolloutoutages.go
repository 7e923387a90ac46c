package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// RolloutOutages names what the drains of a change to the node groups take down.
func RolloutOutages(in Input) diag.Findings {
	if in.Advancing() || in.API == nil {
		return nil
	}
	j := &judge{Input: in}
	for _, move := range steps.PlanRollout(in.Cluster, in.Chosen).Moves {
		if move.Drains() && !move.Host.Moving() {
			j.drained = append(j.drained, move.Host)
		}
	}
	for _, addOn := range j.AddOns() {
		for _, h := range j.drained {
			if !j.Redundant(addOn) && slices.ContainsFunc(j.evicted(h), addOn.Owns) {
				j.warn(Outage, h, fmt.Sprintf("the %s %s has one pod or one node to run on, so it is down when that node is drained", addOn.Kind, addOn.Metadata.ID()),
					"give it a second replica and a second node, or plan for the outage")
			}
		}
	}
	batchRoom(j)
	return j.findings
}
