// Package journal is the record, on every master's disk, of what the hosts cannot tell: which operations okdup
// began, which one-off commands finished, whose turn is open, what okdup cordoned, and where the backups are.
package journal

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
)

// Path is the journal's file on each master: one JSON entry a line, only ever appended to.
const Path = host.StateDir + "/journal.jsonl"

// Kind is what an operation does.
type Kind int

// A Conversion is the upgrade from the oldest release, and an Upgrade any later one. An Update changes the
// build, and a Rollout the node groups. A Renewal is of certificates, and a Restoration of etcd. The others are the work of "okdup nodes".
const (
	Conversion Kind = iota + 1
	Upgrade
	Update
	Rollout
	Addition
	Replacement
	Removal
	Maintenance
	Renewal
	Restoration
)

// OwnCommand reports whether only the kind's own command goes on with it, and not "okdup apply".
func (k Kind) OwnCommand() bool { return k >= Addition }

// words begin the operations' ids. They are stored, and older than the kinds' names.
var words = map[Kind]string{
	Conversion: "upgrade", Upgrade: "upgrade", Update: "zstream", Rollout: "update",
	Addition: "add", Replacement: "replace", Removal: "remove", Maintenance: "maintain", Renewal: "certs", Restoration: "restore",
}

// Word is that of its ids. For work on nodes, it is the command too.
func (k Kind) Word() string { return words[k] }

// Name is the start of the id of an operation that leads to a release or version.
func (k Kind) Name(version string) string { return words[k] + "-" + version }

// kindOf is zero for an id that no known kind has.
func kindOf(id string) Kind {
	word, _, _ := strings.Cut(id, "-")
	switch {
	case word == words[Upgrade] && releaseOf(id).After(release.Default):
		return Upgrade
	case word == words[Conversion]:
		return Conversion
	}
	for kind := Update; kind <= Restoration; kind++ {
		if word == words[kind] {
			return kind
		}
	}
	return 0
}

func releaseOf(id string) *release.Release {
	_, version, _ := strings.Cut(id, "-")
	return release.Of(version)
}

// log is what all entries add up to.
type log struct {
	mu       sync.Mutex
	sequence int
	entries  []Entry
	all      []*operation
}

// Parse merges the masters' copies, any of which may have missed entries. The State is that of the
// operation which is open, if one is. The error is a diag.Findings.
func Parse(copies ...Copy) (State, error) {
	var entries []Entry
	for _, c := range copies {
		more, err := c.entries()
		if err != nil {
			return State{}, err
		}
		entries = append(entries, more...)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), a.Time.Compare(b.Time)) })
	entries = slices.CompactFunc(entries, func(a, b Entry) bool { return a.Sequence == b.Sequence && a.Time.Equal(b.Time) })
	l := &log{}
	for _, entry := range entries {
		l.replay(entry)
	}
	return State{log: l, operation: l.open()}, nil
}

func (l *log) replay(entry Entry) {
	l.entries = append(l.entries, entry)
	l.sequence = max(l.sequence, entry.Sequence)
	o := l.find(entry.Operation)
	if o == nil {
		o = newOperation(entry)
		l.all = append(l.all, o)
	}
	o.replay(entry)
	if entry.Event != RolledBack || o.rollback == nil || o.rollback.Backup == nil {
		return
	}
	// A restore of etcd also undoes every later operation.
	for _, later := range l.all[slices.Index(l.all, o)+1:] {
		if !later.span.RolledBack && later.span.Opened.Before(o.rollback.Time) {
			later.span.replay(entry)
		}
	}
}

func (l *log) find(id string) *operation {
	if i := slices.IndexFunc(l.all, func(o *operation) bool { return o.span.ID == id }); i >= 0 {
		return l.all[i]
	}
	return nil
}

// open is the unfinished operation that was last worked on, or nil. It passes over the kinds that have their OwnCommand.
func (l *log) open() (open *operation) {
	for _, o := range l.all {
		if o.span.Open() && !o.span.Kind().OwnCommand() && (open == nil || o.span.worked > open.span.worked) {
			open = o
		}
	}
	return open
}
