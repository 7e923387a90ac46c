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
	id      string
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
}

// everInTurn is a mark that no entry has, and that the end of a turn leaves.
const everInTurn Event = "ever-in-turn"

// everCordoned is such a mark too, which an uncordon leaves.
const everCordoned Event = "ever-cordoned"

const hookPrefix = "hook:"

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
	case Returned:
		maps.DeleteFunc(o.holds, func(m mark, _ bool) bool { return m.host == entry.Host && m.event != Cordoned })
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
		// The snapshot has Nodes of its own.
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
	if o.holds[m] = true; strings.HasPrefix(m.name, hookPrefix) {
		o.hooks[m.host] = append(o.hooks[m.host], m)
	}
}

func read[T any](j *Journal, from func(*operation) T) T {
	j.mu.Lock()
	defer j.mu.Unlock()
	return from(j.open)
}

// Operation is the id of the open operation, or empty.
func (j *Journal) Operation() string { return read(j, func(o *operation) string { return o.id }) }

// Kind is that of the open operation, or empty.
func (j *Journal) Kind() Kind { return kindOf(j.Operation()) }

func kindOf(id string) Kind {
	kind, _, _ := strings.Cut(id, "-")
	return Kind(kind)
}

// Opening is the entry that began the open operation.
func (j *Journal) Opening() Entry { return read(j, func(o *operation) Entry { return o.opening }) }

// Has reports whether the open operation recorded an event that no later one has undone.
func (j *Journal) Has(event Event, name, host string) bool {
	return read(j, func(o *operation) bool { return o.holds[mark{event, name, host}] })
}

// Hosts lists the hosts that such an event holds for. For Cordoned they are the names of nodes.
func (j *Journal) Hosts(event Event) []string {
	return read(j, func(o *operation) (hosts []string) {
		for m := range o.holds {
			if m.event == event {
				hosts = append(hosts, m.host)
			}
		}
		slices.Sort(hosts)
		return slices.Compact(hosts)
	})
}

// InAnyTurn reports whether a turn of the host was begun and has not ended.
func (j *Journal) InAnyTurn(host string) bool {
	return read(j, func(o *operation) bool {
		return slices.ContainsFunc(o.begun, func(stage string) bool { return o.holds[mark{TurnBegun, stage, host}] })
	})
}

// Failed reports whether the operation stopped at a failure that the host recovered from, and has not gone on since.
func (j *Journal) Failed(host string) bool {
	return read(j, func(o *operation) bool { return slices.Contains(o.failed, host) })
}

// EverInTurn reports whether the host has had a turn, finished or not.
func (j *Journal) EverInTurn(host string) bool { return j.Has(everInTurn, "", host) }

// Begun lists the stages in which a turn has ever begun.
func (j *Journal) Begun() []string {
	return read(j, func(o *operation) []string { return slices.Clone(o.begun) })
}

// Snapshots lists the operation's, oldest first.
func (j *Journal) Snapshots() []Backup {
	return read(j, func(o *operation) []Backup { return slices.Clone(o.snapshots) })
}

// Rollback is the entry that began the rollback of the whole cluster, or nil.
func (j *Journal) Rollback() *Entry { return read(j, func(o *operation) *Entry { return o.rollback }) }

// SavedNode is the copy of a Node that is still to be restored, or nil.
func (j *Journal) SavedNode(name string) *SavedNode {
	return read(j, func(o *operation) *SavedNode { return o.saved[name] })
}

// FirstSavedNode is a Node as it was when the operation first saved it, or nil.
func (j *Journal) FirstSavedNode(name string) *SavedNode {
	return read(j, func(o *operation) *SavedNode { return o.first[name] })
}
