package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
)

// newDrain is the drain of the step's host, as the operator has shaped it.
func (in Input) newDrain() change.Drain {
	return change.Drain{Timeout: in.Settings.Rollout.DrainTimeout, Force: in.ForceDrain, OnlyMovable: in.Host.Master, Expendable: in.Expendable}
}

// carefulDrain also leaves each redundant add-on a ready pod.
func (in Input) carefulDrain() change.Drain {
	drain := in.newDrain()
	for _, addOn := range in.AddOns() {
		if in.Redundant(addOn) {
			drain.Redundant = append(drain.Redundant, addOn.Ref)
		}
	}
	return drain
}

// thenStillDrained is for a hook between the drain and the node's stop. It may take long enough for somebody to uncordon the node.
func thenStillDrained(step Step) Step {
	return withChanges(step, func(in Input, changes []change.Change) []change.Change {
		return append(changes, in.redrain(change.Redrain{Drain: in.carefulDrain(), GivesBack: true})...)
	})
}

// ifStillDrained is for a step that counts on an empty node, long after its drain.
func ifStillDrained(step Step) Step {
	return withChanges(step, func(in Input, changes []change.Change) []change.Change {
		return append(in.redrain(change.Redrain{Drain: in.carefulDrain()}), changes...)
	})
}

// redrain is empty where the pods have nowhere to go, or no kubelet to end them.
func (in Input) redrain(redrain change.Redrain) []change.Change {
	if in.API == nil || in.SingleNode() || !in.Host.Units[in.Host.NodeUnit()].Running() {
		return nil
	}
	return []change.Change{redrain}
}

// withChanges amends the changes of a step that has work.
func withChanges(step Step, amend func(Input, []change.Change) []change.Change) Step {
	own := step.Changes
	step.Changes = func(in Input) ([]change.Change, error) {
		changes, err := own(in)
		if len(changes) == 0 {
			return nil, err
		}
		return amend(in, changes), err
	}
	return step
}

// awaitEvicted ends a turn in which a step may drain the node. It follows the uncordon, since some pods fit nowhere else.
func awaitEvicted(draining Step) Step { return evictedStep(draining, false) }

// awaitEvictedBack is the same in a rollback, which may be the very cure of a workload that is down.
func awaitEvictedBack(draining Step) Step { return evictedStep(draining, true) }

func evictedStep(draining Step, optional bool) Step {
	return Step{Name: "await-workloads", Title: "Wait until the evicted workloads are ready again", ReadsAPI: draining.ReadsAPI, Only: draining.Only,
		Changes: func(in Input) ([]change.Change, error) {
			wait := change.AwaitEvicted{Optional: optional || in.EvictedOptional}
			if in.InTurn {
				wait.Evicted = in.Host.Evicted(in.Journal.Operation())
			}
			if len(wait.Evicted) == 0 && (in.InTurn || !drains(draining, in)) {
				return nil, nil
			}
			return []change.Change{wait}, nil
		},
	}
}

func drains(step Step, in Input) bool {
	changes, _ := step.Changes(in) // the step reports its own failure
	return slices.ContainsFunc(changes, func(c change.Change) bool { _, is := c.(change.Drain); return is })
}
