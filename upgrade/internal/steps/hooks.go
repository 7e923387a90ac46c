package steps

import (
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// A hook is a step of its own where it can be, so that the host is read again after it. The two
// that openshift-ansible runs in the middle of a step are among that step's changes.
var (
	masterPreHook  = hookBefore("master-pre-hook", "Run the hook before the master changes", settings.MasterPreHook, (*target.View).MasterDone)
	masterPostHook = hookStep("master-post-hook", "Run the hook after the master has changed", settings.MasterPostHook, MasterInTurn)
	nodePreHook    = hookBefore("node-pre-hook", "Run the hook before the node changes", settings.NodePreHook, (*target.View).NodeDone)
	nodeHook       = hookAfter("node-hook", "Run the hook before pods return", settings.NodeHook, (*target.View).NodeDone)
	nodePostHook   = hookAfter("node-post-hook", "Run the hook after the node has changed", settings.NodePostHook, (*target.View).NodeDone)
)

func hookBefore(name, title string, point settings.HookPoint, done func(*target.View, *facts.Host) bool) Step {
	return hookStep(name, title, point, func(in Input) bool { return !done(in.View, in.Host) })
}

func hookAfter(name, title string, point settings.HookPoint, done func(*target.View, *facts.Host) bool) Step {
	return hookStep(name, title, point, func(in Input) bool { return !done(in.View, in.Host) || in.InTurn })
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

// dueHook returns false unless the host has that hook, and has not finished it in this turn.
func dueHook(in Input, point settings.HookPoint) (change.Hook, bool) {
	k, set := in.Host.HookAt(point)
	finished := in.Journal.Has(journal.StepDone, journal.HookName(string(point)), in.Host.Name)
	return change.Hook{Hook: k, Ansible: in.Ansible}, set && !finished
}

func runHook(in Input, point settings.HookPoint) []change.Change {
	if k, due := dueHook(in, point); due {
		return []change.Change{k}
	}
	return nil
}

// HookBeforePods runs just before the master gets its new pods. down says that its API has been stopped by then.
func HookBeforePods(in Input, down bool) []change.Change {
	k, set := dueHook(in, settings.MasterHook)
	if !set || in.MasterDone(in.Host) {
		return nil
	}
	k.MasterDown = down
	return []change.Change{k}
}

// TryAnsible finds out before anything is stopped whether Ansible works on a host: it logs in by itself, and needs Python.
var TryAnsible = Step{Name: "try-ansible", Title: "See that Ansible can run the hooks there", Recorded: true, Only: (*settings.Host).NeedsAnsible,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Ansible == nil || !in.Host.NeedsAnsible() || in.StepDone || in.Done(in.Host) {
			return nil, nil
		}
		return []change.Change{change.TryAnsible{Ansible: in.Ansible}}, nil
	},
}

// MasterInTurn reports whether a master has work left in its turn. A pending reboot counts, even on a converted master.
func MasterInTurn(in Input) bool {
	return !in.MasterDone(in.Host) || in.InTurn || Reboots(in.View, in.Host, false)
}
