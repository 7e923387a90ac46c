package journal

import (
	"maps"
	"slices"
)

// State is the journal as one operation sees it. It cannot write, but follows what a Writer adds.
// It is safe for concurrent use, and the zero State is an empty journal.
type State struct {
	log *log
	// operation is nil if the State is of none.
	operation *operation
}

// Of is the same journal as another operation sees it, finished or not.
func (s State) Of(id string) State {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return State{log: s.log, operation: s.log.find(id)}
}

// None is the same journal as an operation sees it that has not begun.
func (s State) None() State { return State{log: s.log} }

// Forgetting is a copy of the journal, as it will be once some hosts are recorded as Returned.
func (s State) Forgetting(hosts []string) State {
	copied := &log{}
	for _, entry := range read(s, func(*operation) []Entry { return s.log.entries }) {
		copied.replay(entry)
	}
	o := copied.find(s.Operation())
	for _, host := range hosts {
		o.forget(host)
	}
	return State{log: copied, operation: o}
}

func read[T any](s State, from func(*operation) T) T {
	if s.operation == nil {
		return from(noOperation)
	}
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return from(s.operation)
}

var noOperation = &operation{}

// Span is the operation's place in the history.
func (s State) Span() Span { return read(s, func(o *operation) Span { return o.span }) }

// Operation is the operation's id, or empty.
func (s State) Operation() string { return s.Span().ID }

// Open reports whether there is an operation, and a run has left it unfinished or is at work on it.
func (s State) Open() bool { return s.operation != nil && s.Span().Open() }

// WasClosed reports whether the operation has been finished before.
func (s State) WasClosed() bool { return s.Has(Closed, "", "") }

// Opening is the entry that began the operation.
func (s State) Opening() Entry { return read(s, func(o *operation) Entry { return o.opening }) }

// Has reports whether the operation recorded an event, and no later event has undone it.
func (s State) Has(event Event, name, host string) bool {
	return read(s, func(o *operation) bool { return o.holds[mark{event, name, host}] })
}

// Hosts lists the hosts that such an event holds for. For Cordoned they are the names of Nodes.
func (s State) Hosts(event Event) []string {
	return read(s, func(o *operation) (hosts []string) {
		for m := range o.holds {
			if m.event == event {
				hosts = append(hosts, m.host)
			}
		}
		slices.Sort(hosts)
		return slices.Compact(hosts)
	})
}

// Known lists the hosts that the operation has worked on, less those that were returned on their own.
func (s State) Known() []string {
	hosts := slices.Concat(s.Hosts(StepDone), s.Hosts(everInTurn))
	slices.Sort(hosts)
	return slices.DeleteFunc(slices.Compact(hosts), func(name string) bool { return name == "" })
}

// EverCordoned lists the Nodes that the operation has cordoned, whatever followed.
func (s State) EverCordoned() []string { return s.Hosts(everCordoned) }

// InAnyTurn reports whether a turn of the host was begun and has not ended.
func (s State) InAnyTurn(host string) bool {
	return read(s, func(o *operation) bool {
		return slices.ContainsFunc(o.begun, func(stage string) bool { return o.holds[mark{TurnBegun, stage, host}] })
	})
}

// Failed reports whether the operation stopped at a failure that the host recovered from, and has not gone on since.
func (s State) Failed(host string) bool {
	return read(s, func(o *operation) bool { return slices.Contains(o.failed, host) })
}

// EverInTurn reports whether the host has had a turn, finished or not.
func (s State) EverInTurn(host string) bool { return s.Has(everInTurn, "", host) }

// Begun lists the stages in which a turn has ever begun.
func (s State) Begun() []string {
	return read(s, func(o *operation) []string { return slices.Clone(o.begun) })
}

// Snapshots lists the operation's, oldest first.
func (s State) Snapshots() []Backup {
	return read(s, func(o *operation) []Backup { return slices.Clone(o.snapshots) })
}

// Rollback is the entry that began the rollback of the whole operation, or nil.
func (s State) Rollback() *Entry { return read(s, func(o *operation) *Entry { return o.rollback }) }

// SavedNode is the copy of a Node that is still to be restored, or nil.
func (s State) SavedNode(name string) *SavedNode {
	return read(s, func(o *operation) *SavedNode { return o.saved[name] })
}

// FirstSavedNode is a Node as it was when the operation first saved it, or nil.
func (s State) FirstSavedNode(name string) *SavedNode {
	return read(s, func(o *operation) *SavedNode { return o.first[name] })
}

// SavedGroups is what the operation has noted of the node groups before it changed them.
func (s State) SavedGroups() SavedGroups {
	return read(s, func(o *operation) SavedGroups {
		return SavedGroups{ConfigMaps: maps.Clone(o.groups.ConfigMaps), Hosts: maps.Clone(o.groups.Hosts), Marks: maps.Clone(o.groups.Marks)}
	})
}

// SavedCertificates is PEM of the certificates that the operation has set out to replace.
func (s State) SavedCertificates() []byte {
	return read(s, func(o *operation) []byte { return []byte(o.certificates) })
}

// RestartsDue has, by step, the hosts and workloads that have yet to read their new certificates.
func (s State) RestartsDue() map[string][]string {
	return read(s, func(o *operation) map[string][]string {
		due := map[string][]string{}
		for m := range o.holds {
			if m.event == restartDue {
				due[m.name] = append(due[m.name], m.host)
			}
		}
		return due
	})
}
