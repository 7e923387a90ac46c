package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
)

// Operation is one upgrade, update, rollout or piece of work on nodes, however many runs it took.
type Operation struct {
	// ID names the operation in the journal and among the backups.
	ID string `json:"id"`
	// Kind is upgrade, update (to another build), rollout (of node configuration), addition, replacement, removal or maintenance.
	Kind string `json:"kind"`
	// Version is what it leads to. Only an upgrade and an update have one.
	Version string `json:"version,omitempty"`
	// State is Completed, Partial or RolledBack.
	State string `json:"state"`
	// Started is when its first run began.
	Started time.Time `json:"started"`
	// Ended is absent until it has ended.
	Ended time.Time `json:"ended,omitzero"`
}

func history(g *facts.Quick) []Operation {
	operations := []Operation{}
	for _, span := range slices.Backward(g.Journal.History()) {
		o := Operation{ID: span.ID, State: "Partial", Started: span.Opened, Ended: span.Ended}
		o.Kind, o.Version = operation.Describe(span)
		if span.RolledBack && !span.Open() {
			o.State = "RolledBack"
		} else if !span.Ended.IsZero() {
			o.State = "Completed"
		}
		operations = append(operations, o)
	}
	return operations
}

// progressing also sets Unfinished, and warns if nobody is at that work.
func (s *Status) progressing(g *facts.Quick, op *operation.Operation) (Condition, diag.Findings) {
	if len(g.Masters()) == 0 {
		return Condition{"Progressing", isUnknown, "MastersUnreadable", "No master could be read"}, nil
	}
	goal, done, total := s.goal(g, op)
	s.Unfinished = goal != ""
	if !s.Unfinished {
		return Condition{"Progressing", isFalse, "AsExpected", "Cluster version is " + s.Version}, nil
	}
	if total > 0 {
		goal += fmt.Sprintf(": %d of %d nodes done (%d%% complete)", done, total, 100*done/total)
	}
	if g.AtWork() {
		return Condition{"Progressing", isTrue, "Working", "Working towards " + goal}, nil
	}
	left := diag.Finding{Check: "unfinished", Severity: diag.Warning, Message: "a change is unfinished, and no run is at work on it", Fix: "see what is left with: okdup plan"}
	if op.Wording.Resume != "" {
		left.Fix = "go on with: " + op.Wording.Resume
	}
	if g.Journal.Rollback() != nil {
		left.Fix = "go on with: okdup rollback"
	}
	return Condition{"Progressing", isFalse, "Stopped", "Stopped on the way to " + goal}, diag.Findings{left}
}

// goal is empty if nothing is under way. total is 0 if the progress is not known.
func (s *Status) goal(g *facts.Quick, op *operation.Operation) (goal string, done, total int) {
	if progress := op.Progress; progress.Goal != "" {
		for _, row := range s.Groups {
			total += row.NodeCount
		}
		arrived := g.Where(func(h *facts.Host) bool { return h.Node && progress.Arrived(h) && !checks.Unsettled(op.View, h) })
		return progress.Goal, len(arrived), total
	}
	var staged []string
	for _, row := range s.Groups {
		if row.staged {
			staged, done, total = append(staged, row.Name), done+*row.UpdatedCount, total+row.NodeCount
		}
	}
	if len(staged) > 0 {
		return "a new configuration of " + strings.Join(staged, ", "), done, total
	} else if g.Journal.Open() {
		return "a new node configuration", 0, 0
	}
	return "", 0, 0
}
