package steps

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/hook"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Reboots of a maintenance.
const (
	RebootAlways   = "always"
	RebootIfNeeded = "if-needed"
)

// Tasks is what a maintenance does on each host.
type Tasks struct {
	Update bool
	// Script is nil if there is none.
	Script *hook.File
	// Reboot is empty for none.
	Reboot string
}

// String tells one set of tasks from another. The journal stores it.
func (t Tasks) String() string {
	var words []string
	if t.Update {
		words = append(words, "--update")
	}
	if t.Script != nil {
		words = append(words, "--run "+filepath.Base(t.Script.Path)+" ("+t.Script.Digest+")")
	}
	switch t.Reboot {
	case RebootAlways:
		words = append(words, "--reboot")
	case RebootIfNeeded:
		words = append(words, "--reboot="+RebootIfNeeded)
	}
	return strings.Join(words, " ")
}

// Hook is the Script, as a hook.
func (t Tasks) Hook() settings.Hook { return settings.Hook{File: t.Script, Point: "--run"} }

// DoneOn reports whether the tasks are behind a host, or would change nothing there. A turn that is open always goes to its end.
func (t Tasks) DoneOn(v *target.View, h *facts.Host) bool {
	if v.Journal.Has(journal.StepDone, t.String(), h.Name) {
		return true
	}
	patches, asked := v.Answers.Patches[h.Name]
	idle := asked && patches.Err == nil && len(patches.Updates) == 0 && !patches.Reboot && t.Script == nil && t.Reboot != RebootAlways
	return idle && !v.Journal.InAnyTurn(h.Name)
}

// once narrows a step to the hosts that are due, and have not finished it in this turn.
func (t Tasks) once(step Step) Step {
	name := journal.TaskName(step.Name + " " + t.String())
	due := func(in Input) bool { return !in.Done(in.Host) && !in.Journal.Has(journal.StepDone, name, in.Host.Name) }
	return If(due, withChanges(step, func(_ Input, changes []change.Change) []change.Change {
		return append(changes, change.Note{Name: name})
	}))
}

// Turn is the stage in which hosts are maintained.
func (t Tasks) Turn(id string, pace Pace, on func(*facts.Host) bool) Stage {
	proving := journal.TaskName(proveHost.Name + " " + t.String())
	draining := If(func(in Input) bool {
		return !in.Done(in.Host) && !in.Journal.Has(journal.StepDone, proving, in.Host.Name)
	}, drainForTasks)
	isNode := func(in Input) bool { return in.Host.Node }
	turn := slices.Concat(
		When(isNode, masterPreHook, afterStorageHealthy(draining), thenStillDrained(nodePreHook)),
		[]Step{t.once(t.updateSystem()), t.once(ifStillDrained(t.runScript()))},
		When(isNode, masterHook, ifStillDrained(nodeHook)),
		[]Step{t.once(ifStillDrained(t.rebootHost())), t.once(proveHost)},
		When(isNode, uncordon, AwaitHeal, nodePostHook, masterPostHook, awaitEvicted(draining)),
		[]Step{t.noteDone()},
	)
	return Stage{ID: id, Phase: Nodes, Pace: pace, On: on, Steps: turn, NeedsAPI: true}
}

var masterHook = hookBefore("master-hook", "Run the hook before the master is back in service", settings.MasterHook, (*target.View).MasterDone)

var drainForTasks = Step{Name: "drain", Title: "Cordon and drain the node", ReadsAPI: true, Hook: settings.NodePreDrainHook,
	Changes: func(in Input) ([]change.Change, error) {
		return in.Evacuate(Evacuation{Hook: true, MayBeDead: in.InTurn}), nil
	},
}

// withQuorum lets a master or an etcd member go on only while all the others are healthy.
func withQuorum(h *facts.Host, changes ...change.Change) []change.Change {
	if h.PlainWorker() {
		return changes
	}
	return append([]change.Change{change.AwaitPeers{}}, changes...)
}

func (t Tasks) updateSystem() Step {
	return Step{Name: "update-system", Title: "Update the operating system",
		Changes: func(in Input) (changes []change.Change, _ error) {
			h := in.Host
			if !t.Update {
				return nil, nil
			}
			for _, excluder := range h.Excluders {
				if h.Packages[excluder].Installed() && !h.Excluding(excluder) {
					changes = append(changes, change.Exec("/sbin/"+excluder, "exclude"))
				}
			}
			return withQuorum(h, append(changes, change.UpdateSystem{Held: h.HeldPackages()})...), nil
		},
	}
}

func (t Tasks) runScript() Step {
	return Step{Name: "run-script", Title: "Run the script",
		Changes: func(in Input) ([]change.Change, error) {
			if t.Script == nil {
				return nil, nil
			}
			return withQuorum(in.Host, change.Hook{Hook: t.Hook()}), nil
		},
	}
}

func (t Tasks) rebootHost() Step {
	return Step{Name: "reboot-host", Title: "Reboot the host",
		Changes: func(in Input) ([]change.Change, error) {
			if t.Reboot == "" {
				return nil, nil
			}
			return withQuorum(in.Host, change.Reboot{Expendable: in.Expendable, IfNeeded: t.Reboot == RebootIfNeeded}, change.AwaitBoot{}), nil
		},
	}
}

var proveHost = Step{Name: "prove-host", Title: "See that the host works",
	Changes: func(in Input) (changes []change.Change, _ error) {
		h := in.Host
		if h.Etcd {
			changes = append(changes, change.AwaitEtcd{})
		}
		switch {
		case h.Master && h.MasterConverted():
			changes = append(changes, change.AwaitMasterPods{Release: in.Release})
		case h.Master:
			changes = append(changes, change.AwaitMasterUnits{})
		}
		if h.Node {
			changes = append(changes, change.ProveUnchanged{})
		}
		return changes, nil
	},
}

func (t Tasks) noteDone() Step {
	return Step{Name: "note-done", Title: "Note that the host is done",
		Changes: func(in Input) ([]change.Change, error) {
			if in.Done(in.Host) {
				return nil, nil
			}
			return []change.Change{change.Note{Name: t.String()}}, nil
		},
	}
}
