package journal

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/backup"
)

// operation is what the entries of one operation add up to.
type operation struct {
	opening Entry
	holds   map[mark]bool
	// hooks has, by host, the marks that last only for its turn.
	hooks     map[string][]mark
	snapshots []Backup
	// rollback is the latest RollbackBegun, or nil.
	rollback *Entry
	// begun holds the stages that any host has ever begun.
	begun []string
	// failed holds the hosts whose turn ended as Failed, since the last turn began.
	failed []string
	span   Span
	// saved has the copies that still hold, and first the earliest copy of each Node. Both are by its name.
	saved, first map[string]*SavedNode
	groups       SavedGroups
	// certificates is PEM of all that were saved.
	certificates string
}

func newOperation(first Entry) *operation {
	return &operation{
		span:  Span{ID: first.Operation, Opened: first.Time},
		holds: map[mark]bool{}, hooks: map[string][]mark{},
		saved: map[string]*SavedNode{}, first: map[string]*SavedNode{},
		groups: SavedGroups{ConfigMaps: map[string]SavedGroup{}, Hosts: map[string]string{}, Marks: map[string]SavedMarks{}},
	}
}

// BaselineStep is done only until its operation closes: for a late worker, the baseline is taken again.
const BaselineStep = "baseline"

// DrainedStep and RebootedStep are done only for their turn, as hooks are: one rollout may move a node twice.
const DrainedStep, RebootedStep = "drain-for-config", "reboot-for-config"

// everInTurn is never stored. It marks a host whose turn has begun, and stays after the turn has ended.
const everInTurn Event = "ever-in-turn"

// everCordoned is never stored either. It marks a cordoned Node, and stays after the uncordon.
const everCordoned Event = "ever-cordoned"

// restartDue is never stored. It marks each of the Restarts of saved certificates, until its step is done.
const restartDue Event = "restart-due"

const hookPrefix, taskPrefix = "hook:", "task:"

// TaskName is the name under which a task is done. As with a hook, that lasts only for the turn.
func TaskName(task string) string { return taskPrefix + task }

// HookName is the name under which a hook is done. That lasts only for the turn: a node that was
// given back undrained runs its pre-drain hook again.
func HookName(variable string) string { return hookPrefix + variable }

type mark struct {
	event      Event
	name, host string
}

func (o *operation) replay(entry Entry) {
	o.span.replay(entry)
	switch entry.Event {
	case Opened:
		o.opening = entry
	case Closed:
		o.failed = nil
		delete(o.holds, mark{StepDone, BaselineStep, ""})
	case TurnEnded:
		if entry.Failed {
			o.failed = append(o.failed, entry.Host)
		}
		delete(o.holds, mark{TurnBegun, entry.Name, entry.Host})
		for _, hook := range o.hooks[entry.Host] {
			delete(o.holds, hook)
		}
		delete(o.hooks, entry.Host)
		return
	case Cordoned:
		o.holds[mark{event: everCordoned, host: entry.Host}] = true
	case Uncordoned:
		delete(o.holds, mark{Cordoned, entry.Name, entry.Host})
		return
	case ReturnGivenUp:
		delete(o.holds, mark{ReturnBegun, entry.Name, entry.Host})
		return
	case RollbackGivenUp:
		o.rollback = nil
		return
	case GroupsSaved:
		maps.Copy(o.groups.ConfigMaps, entry.Groups.ConfigMaps)
		maps.Copy(o.groups.Hosts, entry.Groups.Hosts)
		maps.Copy(o.groups.Marks, entry.Groups.Marks)
		return
	case CertificatesSaved:
		o.certificates += entry.Certificates.Old
		for step, hosts := range entry.Certificates.Restarts {
			for _, host := range hosts {
				o.holds[mark{restartDue, step, host}] = true
			}
		}
		return
	case StepDone:
		delete(o.holds, mark{restartDue, entry.Name, entry.Host})
	case Returned:
		o.forget(entry.Host)
		return
	case TurnBegun:
		o.failed = nil
		if !slices.Contains(o.begun, entry.Name) {
			o.begun = append(o.begun, entry.Name)
		}
		o.holds[mark{event: everInTurn, host: entry.Host}] = true
	case BackedUp:
		if entry.Backup.Kind == backup.Snapshot {
			o.snapshots = append(o.snapshots, *entry.Backup)
		}
	case RollbackBegun:
		o.rollback = &entry
		// The restored snapshot has its own Nodes, so the saved copies no longer apply.
		if entry.Backup != nil {
			clear(o.saved)
		}
	case NodeSaved:
		o.saved[entry.Host] = entry.Node
		o.first[entry.Host] = cmp.Or(o.first[entry.Host], entry.Node)
		return
	case NodeRestored:
		delete(o.saved, entry.Host)
		return
	}
	m := mark{entry.Event, entry.Name, entry.Host}
	o.holds[m] = true
	if lastsForTurn(m) {
		o.hooks[m.host] = append(o.hooks[m.host], m)
	}
}

func (o *operation) forget(host string) {
	maps.DeleteFunc(o.holds, func(m mark, _ bool) bool { return m.host == host && m.event != Cordoned })
}

func lastsForTurn(m mark) bool {
	return m.event == StepDone && (strings.HasPrefix(m.name, hookPrefix) || strings.HasPrefix(m.name, taskPrefix) || m.name == DrainedStep || m.name == RebootedStep)
}
