package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Operation is one upgrade, update or rollout, however many runs it took.
type Operation struct {
	// ID names the operation in the journal and among the backups.
	ID string `json:"id"`
	// Kind is upgrade, update (to another build) or rollout (of node configuration).
	Kind string `json:"kind"`
	// Version is what it leads to. A rollout has none.
	Version string `json:"version,omitempty"`
	// State is Completed, Partial or RolledBack.
	State string `json:"state"`
	// Started is when its first run began.
	Started time.Time `json:"started"`
	// Ended is absent until it has ended.
	Ended time.Time `json:"ended,omitzero"`
}

func history(g *facts.Glance) []Operation {
	operations := []Operation{}
	for _, span := range slices.Backward(g.Journal.History()) {
		o := Operation{ID: span.ID, Kind: "rollout", Version: span.To, State: "Partial", Started: span.Opened, Ended: span.Ended}
		switch span.Kind() {
		case journal.Upgrade:
			if o.Kind = "upgrade"; o.Version == "" {
				o.Version = settings.To
			}
		case journal.ZStream:
			o.Kind = "update"
		}
		if span.RolledBack {
			o.State = "RolledBack"
		} else if !span.Ended.IsZero() {
			o.State = "Completed"
		}
		operations = append(operations, o)
	}
	return operations
}

// awaitsUpdate reports whether an open update, or its rollback, has yet to come to a node. Where only
// the images change, nothing but the journal tells.
func awaitsUpdate(g *facts.Glance, h *facts.Host) bool {
	update := facts.OpenUpdate(g.Journal)
	return update != nil && (!facts.AtBuild(h.Package("-node"), update.Goal()) || update.From == update.To && !g.Journal.EverInTurn(h.Name))
}

// progressing also sets Unfinished, and warns if nobody is at that work.
func (s *Status) progressing(g *facts.Glance) (Condition, diag.Findings) {
	if len(g.Masters()) == 0 {
		return Condition{"Progressing", isUnknown, "MastersUnreadable", "No master could be read"}, nil
	}
	goal, done, total := s.goal(g)
	if s.Unfinished = goal != ""; !s.Unfinished {
		return Condition{"Progressing", isFalse, "AsExpected", "Cluster version is " + s.Version}, nil
	}
	if total > 0 {
		goal += fmt.Sprintf(": %d of %d nodes done (%d%% complete)", done, total, 100*done/total)
	}
	if g.AtWork() {
		return Condition{"Progressing", isTrue, "Working", "Working towards " + goal}, nil
	}
	left := diag.Finding{Check: "unfinished", Severity: diag.Warning, Message: "a change is unfinished, and no run is at work on it", Fix: "see what is left with: okdup plan"}
	if g.Journal.Rollback() != nil {
		left.Fix = "go on with: okdup rollback"
	}
	return Condition{"Progressing", isFalse, "Stopped", "Stopped on the way to " + goal}, diag.Findings{left}
}

// goal is empty if nothing is under way. total is 0 if the progress is not known.
func (s *Status) goal(g *facts.Glance) (goal string, done, total int) {
	nodes := func(arrived func(*facts.Host) bool) (done, total int) {
		for _, row := range s.Groups {
			total += row.NodeCount
		}
		return len(g.Where(func(h *facts.Host) bool { return h.Node && arrived(h) && !g.Unsettled(h) })), total
	}
	switch kind, update := g.Journal.Kind(), facts.OpenUpdate(g.Journal); {
	case update != nil:
		done, total = nodes(func(h *facts.Host) bool { return !awaitsUpdate(g, h) })
		return update.Goal(), done, total
	case kind == journal.Upgrade && g.Journal.Rollback() != nil:
		done, total = nodes((*facts.Host).Untouched)
		return settings.From, done, total
	case kind == journal.Upgrade || g.HalfUpgraded():
		done, total = nodes((*facts.Host).Converted)
		return settings.To, done, total
	}
	var staged []string
	for _, row := range s.Groups {
		if row.staged {
			staged, done, total = append(staged, row.Name), done+*row.UpdatedCount, total+row.NodeCount
		}
	}
	if len(staged) > 0 {
		return "a new configuration of " + strings.Join(staged, ", "), done, total
	} else if g.Journal.Operation() != "" {
		return "a new node configuration", 0, 0
	}
	return "", 0, 0
}
