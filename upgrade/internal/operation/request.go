package operation

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/renewal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// Command is what the operator typed.
type Command int

const (
	// Apply goes on with what is open, or else does what the inventory asks for. Plan and verify look at the same.
	Apply Command = iota
	Rollback
	Backup
	// Status names what is under way. It needs only a light look at the hosts, and is never refused.
	Status
	// The commands of "okdup nodes".
	Add
	Replace
	Remove
	Maintain
	Renew
	Restore
)

// NamesHosts reports whether the command works on the hosts that it names, and needs no other worker.
func (c Command) NamesHosts() bool { return c == Add || c == Replace || c == Remove }

// Recovers reports whether the command has to work on a cluster that is down, and goes on without the workers that do not answer.
func (c Command) Recovers() bool { return c == Renew || c == Restore }

// Request is what the operator asked for, beside the inventory's settings.
type Request struct {
	Command Command
	// Limit is nil without --limit.
	Limit   map[string]bool
	Options steps.Options

	// Next is the facts with the inventory as it reads for the next release, if the request leads past this one. Otherwise it is nil.
	Next *facts.Cluster

	// To is the release or build that a rollback has to lead to, and Snapshot the file that it restores. Both may be empty.
	To, Snapshot string
	// PaceGiven is true if a rollback was given --max-unavailable.
	PaceGiven bool
	// PlannedBuild is the build or release that the plan which was saved last for this cluster leads to, or empty.
	PlannedBuild string
	// AccidentalMasters lists the masters that the limit takes in without naming them.
	AccidentalMasters []string

	// Hosts are the arguments of "okdup nodes", and Tasks what a maintenance does.
	Hosts   []string
	Tasks   steps.Tasks
	Renewal renewal.Request
	// Source is what a restore brings back.
	Source *steps.Source
	// Saved is what the backups have of the masters and members that are lost, by host.
	Saved map[string]facts.Saved
	// Now is when the request was made.
	Now time.Time
}

func (r Request) reaches(h *settings.Host) bool { return r.Limit == nil || r.Limit[h.Name] }

func (r Request) limited(h *facts.Host) bool { return r.reaches(h.Host) }

// reachesMasters is false for a request about workers alone.
func (r Request) reachesMasters(c *facts.Cluster) bool {
	return slices.ContainsFunc(c.Settings.Hosts, func(h *settings.Host) bool { return h.Master && r.reaches(h) })
}

// chosen picks the hosts that --limit and openshift_upgrade_nodes_label leave.
func (r Request) chosen(c *facts.Cluster) func(*facts.Host) bool {
	selector, picked := c.Settings.Rollout.Selector, map[string]bool{}
	for _, h := range c.Hosts {
		labelled := selector == nil || !h.Worker()
		switch node := c.NodeOf(h); {
		case labelled:
		case node != nil:
			labelled = selector.Matches(labels.Set(node.Metadata.Labels))
		default:
			// A Node that has gone in its turn has no labels to go by.
			labelled = c.Journal.InAnyTurn(h.Name) || c.Journal.SavedNode(h.Kubelet.NodeName) != nil
		}
		picked[h.Name] = labelled && r.limited(h)
	}
	return func(h *facts.Host) bool { return picked[h.Name] }
}
