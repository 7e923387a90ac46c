// Package journal is the record, on every master's disk, of what the hosts cannot tell: which
// one-off commands finished, whose turn was begun, what okdup cordoned, and where the backups are.
package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/okdup/okdup/internal/host"
)

// Path is the journal's file on each master: one JSON entry a line, only ever appended to.
const Path = host.StateDir + "/journal.jsonl"

// Kind is what an operation does. It is the first word of the operation's id.
type Kind string

// An Update changes the configuration of a cluster that is at the target release already, and a ZStream its build.
const (
	Upgrade Kind = "upgrade"
	Update  Kind = "update"
	ZStream Kind = "zstream"
)

// Journal answers for the open operation, if there is one. It is safe for concurrent use.
type Journal struct {
	mu       sync.Mutex
	sequence int
	all      []*operation
	// open has no id while no operation is open.
	open  *operation
	write func(ctx context.Context, line []byte) error
	// next gathers the entries that come in while writing is held.
	next    *flush
	writing sync.Mutex
}

// Parse merges the masters' copies, any of which may have missed entries. Its error is a diag.Findings.
func Parse(copies ...Copy) (*Journal, error) {
	var entries []Entry
	for _, c := range copies {
		more, err := c.entries()
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), a.Time.Compare(b.Time)) })
	entries = slices.CompactFunc(entries, func(a, b Entry) bool { return a.Sequence == b.Sequence && a.Time.Equal(b.Time) })
	j := &Journal{open: &operation{}}
	for _, entry := range entries {
		j.replay(entry)
	}
	return j, nil
}

func (j *Journal) replay(entry Entry) {
	j.sequence = max(j.sequence, entry.Sequence)
	if j.open = j.find(entry.Operation); j.open == nil {
		j.open = &operation{id: entry.Operation, holds: map[mark]bool{}, hooks: map[string][]mark{}, saved: map[string]*SavedNode{}, first: map[string]*SavedNode{}}
		j.all = append(j.all, j.open)
	}
	j.open.replay(entry)
	if entry.Event == Closed || entry.Event == RolledBack {
		j.open = &operation{}
	}
}

func (j *Journal) find(id string) *operation {
	if i := slices.IndexFunc(j.all, func(o *operation) bool { return o.id == id }); i >= 0 {
		return j.all[i]
	}
	return nil
}

// Open lets entries be added through write. Unless an operation is open, it starts one whose id is
// made of name and stamp, and whose first entry has what opening has.
func (j *Journal) Open(ctx context.Context, name, stamp string, opening Entry, write func(ctx context.Context, line []byte) error) error {
	j.write = write
	if j.Operation() != "" {
		return nil
	}
	id := name + "-" + stamp
	if j.find(id) != nil {
		id += fmt.Sprint("-", len(j.all))
	}
	opening.Event, opening.Operation = Opened, id
	return j.Record(ctx, opening)
}

// Advance is an operation that a rollback can undo: the upgrade, or an update to another build.
type Advance struct {
	ID         string
	Kind       Kind
	From, To   string
	RolledBack bool
}

// Advances lists them, finished or not, oldest first.
func (j *Journal) Advances() (all []Advance) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.all {
		if kind := kindOf(o.id); kind == Upgrade || kind == ZStream {
			all = append(all, Advance{ID: o.id, Kind: kind, From: o.opening.From, To: o.opening.To, RolledBack: o.holds[mark{event: RolledBack}]})
		}
	}
	return all
}

// Reopen makes one of the Advances the open operation, finished or not.
func (j *Journal) Reopen(id string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open = cmp.Or(j.find(id), j.open)
}

// Latest is the id of the latest operation of some kinds, finished or not, or empty.
func (j *Journal) Latest(kinds ...Kind) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range slices.Backward(j.all) {
		if slices.Contains(kinds, kindOf(o.id)) {
			return o.id
		}
	}
	return ""
}
