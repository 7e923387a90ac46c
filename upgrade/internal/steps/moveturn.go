package steps

import (
	"cmp"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file has the turn in which a node moves to another configuration.

// plainTurn is without the operator's hooks and reboots. The work follows the move, before pods return.
func plainTurn(work ...Step) []Step {
	draining := drainForConfig(false)
	turn := append([]Step{afterStorageHealthy(draining), moveNode}, work...)
	return append(turn, uncordonAfter(draining), AwaitHeal, awaitEvicted(draining))
}

// hookedTurn has the node hooks and the reboot at their places in NodeTurn, for a worker that it drains.
func hookedTurn(work Step) []Step {
	return []Step{
		afterStorageHealthy(hookedDrain),
		thenStillDrained(hookStep(nodePreHook.Name, "Run the hook before the node's move", settings.NodePreHook, willDrain)),
		moveNode,
		work,
		ifStillDrained(hookStep(nodeHook.Name, nodeHook.Title, settings.NodeHook, staysDrained)),
		ifStillDrained(rebootAfterMove),
		uncordonAfter(hookedDrain),
		AwaitHeal,
		hookStep(nodePostHook.Name, "Run the hook after the node's move", settings.NodePostHook, leavesService),
		awaitEvicted(hookedDrain),
	}
}

var hookedDrain = drainForConfig(true)

// drainForConfig, if it is hooked, runs the pre-drain hook, and also drains a worker that is to be rebooted.
func drainForConfig(hooked bool) Step {
	return Step{Name: journal.DrainedStep, Title: "Cordon and drain the node, since running pods would suffer from the change", Recorded: true, ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			move, needed, err := moveOf(in.View, in.Host)
			if !needed || !needsDrain(in, move, hooked) || in.Host.Moving() && !in.TakesPods(in.Host) {
				return nil, err
			}
			return in.Evacuate(Evacuation{Hook: hooked}), err
		},
	}
}

func needsDrain(in Input, move Move, hooked bool) bool {
	return move.Drains() || hooked && in.Reboot && in.Host.Worker()
}

// willDrain holds until the node is out of service and moving. From then on, only the journal tells that the turn had a drain.
func willDrain(in Input) bool { return in.API != nil && drains(hookedDrain, in) }

func wasDrained(in Input) bool {
	return in.Journal.Has(journal.StepDone, journal.DrainedStep, in.Host.Name)
}

func cordonedByOkdup(in Input) bool {
	return in.Journal.Has(journal.Cordoned, "", in.Host.Kubelet.NodeName)
}

// staysDrained holds until the uncordon.
func staysDrained(in Input) bool {
	node := in.NodeOf(in.Host)
	cordoned := cordonedByOkdup(in) || node != nil && node.Spec.Unschedulable
	return wasDrained(in) && cordoned || willDrain(in)
}

// leavesService holds for the whole turn, even if the inventory was put back after the pre-drain hook had run.
func leavesService(in Input) bool {
	announced := in.Journal.Has(journal.StepDone, journal.HookName(string(settings.NodePreDrainHook)), in.Host.Name)
	return announced || wasDrained(in) || willDrain(in)
}

var rebootAfterMove = Step{Name: journal.RebootedStep, Title: "Reboot the node", Recorded: true, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		if !in.Reboot || in.Host.Master || in.StepDone || !staysDrained(in) {
			return nil, nil
		}
		return reboot(in, change.ProveNode{}), nil
	},
}

func uncordonAfter(draining Step) Step {
	return Step{Name: uncordon.Name, Title: uncordon.Title, ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			if !cordonedByOkdup(in) && !drains(draining, in) {
				return nil, nil
			}
			return []change.Change{change.Uncordon{}}, nil
		},
	}
}

// TryAnsibleBeforeMove is TryAnsible for the workers whose move runs hooks.
var TryAnsibleBeforeMove = Step{Name: TryAnsible.Name, Title: TryAnsible.Title, Recorded: true, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Ansible == nil || !in.Host.NeedsAnsible() || in.StepDone || !willDrain(in) {
			return nil, nil
		}
		return []change.Change{change.TryAnsible{Ansible: in.Ansible}}, nil
	},
}

// marking is the two places for a Node's taints and labels. One that is drained gets them in its turn, while it is empty.
// Any other gets them before the first move, so that no drain sends it pods that they would keep away.
func (r Rollout) marking(hooked bool) (before, inTurn Step) {
	// After a move, the host no longer tells what it was.
	moves := map[string]Move{}
	for _, move := range r.Moves {
		moves[move.Host.Name] = move
	}
	waits := func(in Input) bool {
		move, moving := moves[in.Host.Name]
		return moving && needsDrain(in, move, hooked) || in.Journal.Has(journal.TurnBegun, moveID, in.Host.Name)
	}
	hasNode := func(in Input) bool { return in.NodeOf(in.Host) != nil }
	handed := func(in Input) nodegroup.Marks {
		if move, moving := moves[in.Host.Name]; moving {
			return nodegroup.Marks{Labels: move.Handed}
		}
		return earlierLabels(in)
	}
	before = If(func(in Input) bool { return hasNode(in) && !waits(in) }, TaintsAndLabels)
	inTurn = If(func(in Input) bool { return hasNode(in) && waits(in) }, TaintsAndLabelsTaking(handed))
	return before, inTurn
}

// earlierLabels are those that the host's group gave it before the rollout. They serve a turn that stopped just after its move.
func earlierLabels(in Input) nodegroup.Marks {
	saved := in.Journal.SavedGroups()
	group := cmp.Or(saved.Hosts[in.Host.Name], in.GroupName(in.Host.Host))
	config := saved.ConfigMaps[group].Data[nodegroup.NodeConfigKey]
	return nodegroup.Marks{Labels: facts.RegisteredMarks(config).Labels}
}
