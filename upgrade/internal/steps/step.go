package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/examples"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/hook"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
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

// A Rolling stage keeps a window of hosts busy.
const (
	Together Pace = iota
	OneByOne
	Rolling
)

// Stage is steps that each of its hosts goes through in one turn.
type Stage struct {
	Phase Phase
	Pace  Pace
	// On picks the hosts. It is nil for a stage that acts once, on the cluster.
	On    func(*facts.Host) bool
	Steps []Step
}

// Name is the stage's name in the journal.
func (s Stage) Name() string { return s.lead().Name }

// lead is the first step that is no hook.
func (s Stage) lead() Step {
	return s.Steps[max(0, slices.IndexFunc(s.Steps, func(step Step) bool { return step.Hook == "" || step.Only == nil }))]
}

// Guards reports whether the stage only protects the others.
func (s Stage) Guards() bool { return s.Steps[0].Guard }

// Journaled reports whether a turn that is cut short can leave something to be finished.
func (s Stage) Journaled() bool { return s.Phase != Prepare && s.Phase != BackingUp && !s.Guards() }

// InTurn reports whether the turn of a host, or of the cluster if h is nil, was begun and has not ended.
func (s Stage) InTurn(c *facts.Cluster, h *facts.Host) bool {
	halfway := s.lead().Halfway
	return c.Journal.Has(journal.TurnBegun, s.Name(), NameOf(h)) || halfway != nil && halfway(h)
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
	// Guard steps protect the others, and are no work of their own: they run whenever any other does.
	Guard bool
	// Halfway, in a stage's first step, tells an unfinished turn that the journal does not know of.
	Halfway func(*facts.Host) bool
	// Hook is the operator's hook that the step runs, if the host has it.
	Hook settings.HookPoint
	// Only, unless it is nil, picks the hosts for which an offline plan lists the step.
	Only func(*settings.Host) bool
	// Urgent, in a stage's first step, picks the hosts that go before the others.
	Urgent func(*facts.Host) bool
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
	// Restore is nil unless a rollback restores etcd. LeftOut names the converted nodes that it does not take back.
	Restore *Restore
	LeftOut []string
}

// Input is all that a step may look at.
type Input struct {
	*facts.Cluster
	Options
	// Host is nil for a step on the cluster.
	Host *facts.Host
	// InTurn is true from the first change of the host's turn until the end of its last.
	InTurn bool
	// Done is true once a Recorded step has finished in this operation.
	Done bool
}

// InputFor is what a step of the stage sees of one host, or of the cluster if h is nil.
func (s Stage) InputFor(step Step, c *facts.Cluster, h *facts.Host, options Options) Input {
	return Input{
		Cluster: c, Options: options, Host: h,
		InTurn: s.InTurn(c, h),
		Done:   c.Journal.Has(journal.StepDone, step.Name, NameOf(h)),
	}
}

// Inspection is that of the step's host.
func (in Input) Inspection() facts.Inspection { return in.Inspections[in.Host.Name] }

// owed reports whether a turn was begun and this step has not finished in it.
func (in Input) owed() bool { return in.InTurn && !in.Done }

func onCluster(phase Phase, step Step) Stage { return Stage{Phase: phase, Steps: []Step{step}} }

func together(phase Phase, on func(*facts.Host) bool, steps ...Step) Stage {
	return Stage{phase, Together, on, steps}
}

func oneByOne(phase Phase, on func(*facts.Host) bool, steps ...Step) Stage {
	return Stage{phase, OneByOne, on, steps}
}

func rolling(phase Phase, on func(*facts.Host) bool, steps ...Step) Stage {
	return Stage{phase, Rolling, on, steps}
}

func everyHost(*facts.Host) bool       { return true }
func masters(h *facts.Host) bool       { return h.Master }
func nodes(h *facts.Host) bool         { return h.Node }
func workers(h *facts.Host) bool       { return h.Worker() }
func etcdOnMasters(h *facts.Host) bool { return h.Etcd && h.Master }
func members(h *facts.Host) bool       { return h.Etcd }
func controlPlane(h *facts.Host) bool  { return h.Etcd || h.Master }
func storageNodes(h *facts.Host) bool  { return h.Storage() }
func plainNodes(h *facts.Host) bool    { return h.Node && !h.Storage() }
func plainWorkers(h *facts.Host) bool  { return h.Worker() && !h.Storage() }

// ifHostsNeedIt is the Expected of a step that few clusters have, and that only their hosts can tell of.
func ifHostsNeedIt(Options) bool { return false }
