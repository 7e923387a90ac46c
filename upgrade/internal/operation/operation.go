// Package operation holds each thing that okdup does to a cluster, as a value in a file of its own. Select
// chooses among them, and nothing else asks which one runs. It is pure.
package operation

import (
	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Operation is all that a run needs to know of what it does. Fields of func type may be nil unless they say otherwise.
type Operation struct {
	// View is the facts that it was selected from, with its target, and with the journal as it sees it.
	View    *target.View
	Wording Wording
	// Document is how a plan's JSON tells it from the others.
	Document Document

	// Chosen picks the hosts that may change. It is never nil, and nor is Stages.
	Chosen func(*facts.Host) bool
	// Stages is called once the hosts have been inspected.
	Stages  func(v *target.View, chosen func(*facts.Host) bool) []steps.Stage
	Rules   engine.Rules
	Options steps.Options
	// GoesOnWithAPI is set if it can start without the API, and has more to do once that is back.
	GoesOnWithAPI bool
	// Questions is what it needs to have read before that.
	Questions facts.Questions
	// Diffs picks the nodes whose configuration a plan shows.
	Diffs func(v *target.View, h *facts.Host) bool
	// WholeDiffs also shows new groups, and what every conversion changes.
	WholeDiffs bool

	// Gate has the checks without which no step can be worked out, and Checks its other own ones.
	// Those of drains, restarts and losses follow from its changes.
	Gate, Checks []checks.Check
	// Cures is set if it may be run to mend what is sick.
	Cures bool

	Record Record
	// Pending reports whether a run has to prove and end the operation although no step has work.
	Pending func(v *target.View) bool
	// Prove judges a run's result, and Verify the cluster for "okdup verify".
	Prove, Verify func(checks.Input) []checks.Result
	Baseline      Baseline
	// End says where a run that has gone well leaves the operation.
	End func(v *target.View) Ending

	// Then is the upgrade that follows once this operation is complete, as far as the present facts tell. It may be nil.
	Then *Operation
	// DropsNewerFields is set if the API goes back to a release that lacks some fields of the stored objects.
	DropsNewerFields bool

	// Progress is for a status. It is zero if the node groups tell.
	Progress Progress
	// WaysBack lists the rollbacks that help after a run has stopped, the smallest first.
	WaysBack func(v *target.View, down facts.Outage) []WayBack
	// CanLeaveOut is true if the others can go on without a worker that fails or is refused.
	CanLeaveOut bool
}

// Record is what an operation leaves in the journal and in its backup folder.
type Record struct {
	// Name begins the id of a new operation, and Opening is its first entry.
	Name    string
	Opening journal.Entry
	// Unwritten is true if it stays out of the masters' journal.
	Unwritten bool
	// First is recorded before anything else of a run.
	First []journal.Entry
	// Notes are recorded before the first change, and HostNote before the first change of each host.
	Notes    func(v *target.View) []journal.Entry
	HostNote journal.Event
	// ArchivesAll is true if its backup lacks something without every host's configuration.
	ArchivesAll bool
}

// Baseline is what the end of an operation makes of how the applications worked before.
type Baseline int

const (
	NoBaseline Baseline = iota
	// OwnBaseline fails the run unless all that worked at its start works again.
	OwnBaseline
	// EarlierBaseline only warns: an earlier operation's may be months old, and proves nothing against the run.
	EarlierBaseline
)

// Ending is the end of one run.
type Ending struct {
	Entries []journal.Entry
	// Complete is true if nothing of the operation is left.
	Complete bool
	// Unlisted names the nodes that it could not reach, since the inventory lacks them.
	Unlisted []string
	// Notice is what the operator has to know from now on.
	Notice string
}

// Wording is how an operation is spoken of.
type Wording struct {
	// Title heads the change board's document, and Undo is its paragraph on the way back, in Markdown.
	Title, Undo string
	// Headline, unless it is empty, follows the cluster's name in a plan.
	Headline string
	// DiffNote says what a plan's diffs leave out.
	DiffNote string
	// Old and New are what a host is at before and after its turn. They are empty if no software changes.
	Old, New string
	// Resume is the command that goes on with it, unless that is "okdup apply".
	Resume string
	// Complete and Incomplete end a run that has gone well.
	Complete, Incomplete string
}

// Document holds a plan's JSON fields that depend on the operation.
type Document struct {
	Rollout bool
	// From and To are the builds that an update, or its rollback, goes between.
	From, To string
	// Release is the one that an upgrade past the default release leads to.
	Release string
	// Command is the one of "okdup nodes" that it is for, and Hosts are those that it works on.
	Command string
	Hosts   []string
	// Snapshots lists those that a rollback could restore.
	Snapshots []journal.Backup
}

// Progress is where an operation that is under way leads, and which nodes are there.
type Progress struct {
	Goal    string
	Arrived func(*facts.Host) bool
}

// WayBack is one rollback that a run's last words offer.
type WayBack struct {
	// Purpose reads like "To go back instead".
	Purpose string
	Flags   []string
	// Restores is set if it takes the whole cluster down.
	Restores bool
}

// Job is the work on some hosts, in every phase.
func (o *Operation) Job(v *target.View, chosen func(*facts.Host) bool) engine.Job {
	return engine.Job{Procedure: o.Stages(v, chosen), Chosen: chosen, Options: o.Options, Rules: o.Rules}
}

func fixed(stages []steps.Stage) func(*target.View, func(*facts.Host) bool) []steps.Stage {
	return func(*target.View, func(*facts.Host) bool) []steps.Stage { return stages }
}

func refusal(check, message, fix string) diag.Findings {
	return diag.Findings{{Check: check, Severity: diag.Error, Message: message, Fix: fix, Blocking: true}}
}
