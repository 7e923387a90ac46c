package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// A hook is a step of its own where it can be, so that the host is read again after it. The two
// that openshift-ansible runs in the middle of a step are among that step's changes.
var (
	masterPreHook  = hookBefore("master-pre-hook", "Run the hook before the master's upgrade", settings.MasterPreHook, (*facts.Cluster).MasterDone)
	masterPostHook = hookStep("master-post-hook", "Run the hook after the master's upgrade", settings.MasterPostHook, masterInTurn)
	nodePreHook    = hookBefore("node-pre-hook", "Run the hook before the node's upgrade", settings.NodePreHook, (*facts.Cluster).NodeDone)
	nodeHook       = hookAfter("node-hook", "Run the hook before pods return", settings.NodeHook, (*facts.Cluster).NodeDone)
	nodePostHook   = hookAfter("node-post-hook", "Run the hook after the node's upgrade", settings.NodePostHook, (*facts.Cluster).NodeDone)
)

func hookBefore(name, title string, point settings.HookPoint, done func(*facts.Cluster, *facts.Host) bool) Step {
	return hookStep(name, title, point, func(in Input) bool { return !done(in.Cluster, in.Host) })
}

func hookAfter(name, title string, point settings.HookPoint, done func(*facts.Cluster, *facts.Host) bool) Step {
	return hookStep(name, title, point, func(in Input) bool { return !done(in.Cluster, in.Host) || in.InTurn })
}

func hookStep(name, title string, point settings.HookPoint, due func(Input) bool) Step {
	return Step{
		Name: name, Title: title, Hook: point,
		Only: func(h *settings.Host) bool { _, set := h.HookAt(point); return set },
		Changes: func(in Input) ([]change.Change, error) {
			if !due(in) {
				return nil, nil
			}
			return runHook(in, point), nil
		},
	}
}

// runHook is empty unless the host has that hook, and has not finished it in this turn.
func runHook(in Input, point settings.HookPoint) []change.Change {
	k, set := in.Host.HookAt(point)
	if !set || in.Journal.Has(journal.StepDone, journal.HookName(string(point)), in.Host.Name) {
		return nil
	}
	return []change.Change{change.Hook{Hook: k, Ansible: in.Ansible}}
}

// withPreDrainHook puts the hook after the cordon, which comes first.
func withPreDrainHook(in Input, evacuation []change.Change) []change.Change {
	return slices.Insert(evacuation, 1, runHook(in, settings.NodePreDrainHook)...)
}

// hookBeforePods runs while the master has neither its 3.9 services nor its pods, or in an update its old pods.
func hookBeforePods(in Input) []change.Change {
	if in.MasterDone(in.Host) {
		return nil
	}
	return runHook(in, settings.MasterHook)
}

// Ansible logs in by itself and needs Python. If it cannot, that should show before anything is stopped.
var tryAnsible = Step{Name: "try-ansible", Title: "See that Ansible can run the hooks there", Recorded: true, Only: (*settings.Host).NeedsAnsible,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Ansible == nil || !in.Host.NeedsAnsible() || in.Done || in.Cluster.Done(in.Host) {
			return nil, nil
		}
		return []change.Change{change.TryAnsible{Ansible: in.Ansible}}, nil
	},
}
