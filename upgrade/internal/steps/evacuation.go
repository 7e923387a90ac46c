package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Evacuation is how a step empties its host's node. The zero Evacuation is for a healthy node.
type Evacuation struct {
	// Hook runs the pre-drain hook after the cordon.
	Hook bool
	// MayBeDead does not wait for a kubelet that may be silent.
	MayBeDead bool
	// EvictLastPod also evicts an add-on's last ready pod. A rollback needs that, since it may be what repairs the other pods.
	EvictLastPod bool
	// CordonOnly leaves the pods, which without a kubelet could never finish terminating.
	CordonOnly bool
}

// Evacuate cordons and drains the step's host. It is empty where the pods have nowhere to go.
func (in Input) Evacuate(how Evacuation) []change.Change {
	if in.SingleNode() {
		return nil
	}
	changes := []change.Change{change.Cordon{}}
	if how.Hook {
		changes = append(changes, runHook(in, settings.NodePreDrainHook)...)
	}
	if how.CordonOnly {
		return changes
	}
	drain := in.drain()
	drain.MayBeDead = how.MayBeDead
	if how.EvictLastPod {
		drain.Redundant = nil
	}
	return append(changes, drain)
}

// drain builds the Drain from the operator's options. It leaves each redundant add-on one ready pod.
func (in Input) drain() change.Drain {
	drain := change.Drain{Timeout: in.Settings.Rollout.DrainTimeout, Force: in.ForceDrain, OnlyMovable: in.Host.Master, Expendable: in.Expendable}
	for _, addOn := range in.DeployedAddOns() {
		if in.Redundant(addOn) {
			drain.Redundant = append(drain.Redundant, addOn.Ref)
		}
	}
	return drain
}

// thenStillDrained repeats the drain after a step. A hook may take so long that somebody uncordons the node meanwhile.
func thenStillDrained(step Step) Step {
	return withChanges(step, func(in Input, changes []change.Change) []change.Change {
		return append(changes, in.redrain(change.Redrain{Drain: in.drain(), GivesBack: true})...)
	})
}

// ifStillDrained repeats the drain before a step that needs an empty node, and that runs long after the first drain.
func ifStillDrained(step Step) Step {
	return withChanges(step, func(in Input, changes []change.Change) []change.Change {
		return append(in.redrain(change.Redrain{Drain: in.drain()}), changes...)
	})
}

// redrain is empty where the pods have nowhere to go, or no kubelet to end them.
func (in Input) redrain(redrain change.Redrain) []change.Change {
	if in.API == nil || in.SingleNode() || !in.Host.Node || !in.Host.Units[in.Host.NodeUnit()].Running() {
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

// AwaitEvictedBack is awaitEvicted for a rollback. It goes on after a timeout, since a workload may stay down until the rollback ends.
func AwaitEvictedBack(draining Step) Step { return evictedStep(draining, true) }

func evictedStep(draining Step, optional bool) Step {
	return Step{Name: "await-workloads", Title: "Wait until the evicted workloads are ready again",
		ReadsAPI: draining.ReadsAPI, Only: draining.Only,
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
	return slices.ContainsFunc(changes, isA[change.Drain])
}

func isA[T change.Change](c change.Change) bool {
	_, is := c.(T)
	return is
}

var uncordon = Step{Name: "uncordon", Title: "Uncordon the node",
	Changes: func(in Input) ([]change.Change, error) {
		if in.NodeDone(in.Host) && !in.InTurn || in.SingleNode() {
			return nil, nil
		}
		return []change.Change{change.Uncordon{}}, nil
	},
}

// whileDrained surrounds changes with a drain and an uncordon.
func (in Input) whileDrained(changes ...change.Change) []change.Change {
	if in.SingleNode() {
		return changes
	}
	return slices.Concat(in.Evacuate(Evacuation{}), changes, []change.Change{change.Uncordon{}})
}
