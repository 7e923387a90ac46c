// Package steps holds the steps that operations share. A step is a pure function from facts to changes, and
// returns none when its work is done.
package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/hook"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Phase is a part of the procedure that can be run on its own.
type Phase string

// The phases, in order. Prepare restarts nothing.
const (
	Prepare      Phase = "prepare"
	ControlPlane Phase = "control-plane"
	Nodes        Phase = "nodes"
)

// The one phase of each other procedure.
const (
	BackingUp Phase = "backup"
	Rollback  Phase = "rollback"
)

// Pace is how a stage moves through its hosts.
type Pace int

// A Rolling stage keeps a window of hosts busy. OneThenTogether goes one by one until a host has succeeded.
const (
	Together Pace = iota
	OneByOne
	Rolling
	OneThenTogether
)

// Stage is steps that each of its hosts goes through in one turn.
type Stage struct {
	// ID is stored in journals and plans, and so never changes.
	ID    string
	Phase Phase
	Pace  Pace
	// On picks the hosts. It is nil for a stage that acts once, on the cluster.
	On    func(*facts.Host) bool
	Steps []Step
	// Halfway, unless it is nil, reports whether a host itself shows an unfinished turn, which the journal may not know of.
	Halfway func(*facts.Host) bool
	// Urgent, unless it is nil, picks the hosts that go before the others.
	Urgent func(*facts.Host) bool
	// NeedsAPI is set if even an interrupted turn has to wait until a master answers.
	NeedsAPI bool
}

// OnCluster is a stage of one step, whose name is its id.
func OnCluster(phase Phase, step Step) Stage {
	return Stage{ID: step.Name, Phase: phase, Steps: []Step{step}}
}

// AllAtOnce is a stage that takes no host out of service, or all of them together.
func AllAtOnce(phase Phase, id string, on func(*facts.Host) bool, steps ...Step) Stage {
	return Stage{ID: id, Phase: phase, Pace: Together, On: on, Steps: steps}
}

// OneAtATime is a stage whose hosts take their turns one by one.
func OneAtATime(phase Phase, id string, on func(*facts.Host) bool, steps ...Step) Stage {
	return Stage{ID: id, Phase: phase, Pace: OneByOne, On: on, Steps: steps}
}

// The usual choices of a stage's hosts.
func EveryHost(*facts.Host) bool   { return true }
func EveryNode(h *facts.Host) bool { return h.Node }
func Masters(h *facts.Host) bool   { return h.Master }
func Workers(h *facts.Host) bool   { return h.Worker() }
func Members(h *facts.Host) bool   { return h.Etcd }

// Guards reports whether the stage is a safeguard, such as a backup. See Step.Guard.
func (s Stage) Guards() bool { return s.Steps[0].Guard }

// Journaled reports whether the journal records the stage's turns, so that an interrupted one can be finished.
func (s Stage) Journaled() bool { return s.Phase != Prepare && s.Phase != BackingUp && !s.Guards() }

// InTurn reports whether the turn of a host, or of the cluster if h is nil, was begun and has not ended.
func (s Stage) InTurn(c *target.View, h *facts.Host) bool {
	return c.Journal.Has(journal.TurnBegun, s.ID, NameOf(h)) || s.Halfway != nil && s.Halfway(h)
}

// NameOf is empty for the nil host of a step on the cluster.
func NameOf(h *facts.Host) string {
	if h == nil {
		return ""
	}
	return h.Name
}

// ReadsAPI reports whether any step needs the API's objects.
func (s Stage) ReadsAPI() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.ReadsAPI })
}

// Step is one named piece of work.
type Step struct {
	Name, Title string
	// Recorded steps leave no sure sign on a host, so the journal notes that they are done.
	Recorded bool
	// ReadsAPI steps cannot be worked out while no master answers.
	ReadsAPI bool
	// Guard steps are safeguards, such as backups. They run only if some other step has work.
	Guard bool
	// Hook is the operator's hook that the step runs, if the host has it.
	Hook settings.HookPoint
	// Only, unless it is nil, picks the hosts for which an offline plan lists the step.
	Only func(*settings.Host) bool
	// Expected, unless it is nil, says whether an offline plan lists the step at all.
	Expected func(Options) bool
	Changes  func(Input) ([]change.Change, error)
}

// Options are the operator's choices that shape the changes.
type Options struct {
	ForceDrain bool
	Expendable change.Expendable
	// EvictedOptional goes on if the workloads that a drain evicted are not ready in time.
	EvictedOptional bool
	// Reboot reboots each worker while it is drained.
	Reboot   bool
	Examples examples.Set
	// Ansible is nil if no task file is to be run.
	Ansible *hook.Ansible
	// SnapshotOptional goes on if a snapshot fails.
	SnapshotOptional bool
	// HealOptional goes on if GlusterFS does not heal in time.
	HealOptional bool
	// Droppable is the fields of a newer release that the operator has given up.
	Droppable change.OnlyFields
	// Restore is nil unless etcd is restored.
	Restore *Restore
}

// Input is all that a step may look at.
type Input struct {
	*target.View
	Options
	// Host is nil for a step on the cluster.
	Host *facts.Host
	// InTurn is true from the first change of the host's turn until the end of its last.
	InTurn bool
	// StepDone is true once a Recorded step has finished in this operation.
	StepDone bool
}

// InputFor is what a step of the stage sees of one host, or of the cluster if h is nil.
func (s Stage) InputFor(step Step, c *target.View, h *facts.Host, options Options) Input {
	return Input{
		View: c, Options: options, Host: h,
		InTurn:   s.InTurn(c, h),
		StepDone: c.Journal.Has(journal.StepDone, step.Name, NameOf(h)),
	}
}

// Inspection is the inspection of the step's host.
func (in Input) Inspection() facts.Inspection { return in.Inspections[in.Host.Name] }

// Pending reports whether a turn was begun and this step has not finished in it.
func (in Input) Pending() bool { return in.InTurn && !in.StepDone }

// IfHostsNeedIt is a value for Step.Expected. It keeps a rare step out of offline plans, since only the hosts can show the need for it.
func IfHostsNeedIt(Options) bool { return false }

// When narrows steps to the hosts that pass a test.
func When(test func(Input) bool, all ...Step) []Step {
	narrowed := slices.Clone(all)
	for i, step := range all {
		narrowed[i].Changes = func(in Input) ([]change.Change, error) {
			if !test(in) {
				return nil, nil
			}
			return step.Changes(in)
		}
	}
	return narrowed
}

// If is When for one step.
func If(test func(Input) bool, step Step) Step { return When(test, step)[0] }
