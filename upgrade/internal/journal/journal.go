// Package journal is the record, on every master's disk, of what the hosts cannot tell: which
// one-off commands finished, whose turn was begun, what okdup cordoned, and where the backups are.
package journal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
)

// Path is the journal's file on each master: one JSON entry a line, only ever appended to.
const Path = host.StateDir + "/journal.jsonl"

// Event is the kind of an entry.
type Event string

// A turn is one host's passage through a stage. It stays open across a failure, so that the
// restarts and waits that follow an edit are not lost with the run.
const (
	Opened     Event = "opened"
	Closed     Event = "closed"
	TurnBegun  Event = "turn-begun"
	TurnEnded  Event = "turn-ended"
	StepDone   Event = "step-done"
	Cordoned   Event = "cordoned"
	Uncordoned Event = "uncordoned"
	BackedUp   Event = "backed-up"
)

// Kind is what an operation does. It is the first word of the operation's id.
type Kind string

// An Update changes a cluster that is at the target release already.
const (
	Upgrade Kind = "upgrade"
	Update  Kind = "update"
)

// Entry is one line.
type Entry struct {
	APIVersion string    `json:"apiVersion"`
	Sequence   int       `json:"sequence"`
	Time       time.Time `json:"time"`
	Operation  string    `json:"operation"`
	Event      Event     `json:"event"`
	// Name is the stage of a turn, the step that is done, or the kind of a backup.
	Name   string  `json:"name,omitempty"`
	Host   string  `json:"host,omitempty"`
	Backup *Backup `json:"backup,omitempty"`
}

// Backup says where one file of a backup is.
type Backup struct {
	OnHost string `json:"onHost"`
	Local  string `json:"local"`
	SHA256 string `json:"sha256"`
}

type subject struct{ name, host string }

// Journal is the state of the open operation, if there is one. It is safe for concurrent use.
type Journal struct {
	mu        sync.Mutex
	sequence  int
	operation string
	holds     map[Event]map[subject]bool
	write     func(ctx context.Context, line []byte) error
}

// Parse merges the masters' copies, any of which may have missed entries.
func Parse(copies ...[]byte) (*Journal, error) {
	var entries []Entry
	for _, content := range copies {
		for line := range bytes.Lines(content) {
			var entry Entry
			// An append that was cut short leaves half a line. What it recorded had not counted yet.
			if json.Unmarshal(line, &entry) != nil {
				continue
			}
			if entry.APIVersion != diag.APIVersion {
				return nil, fmt.Errorf("%s has an entry of format %q, and this okdup reads %s", Path, entry.APIVersion, diag.APIVersion)
			}
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	j := &Journal{holds: map[Event]map[subject]bool{}}
	for _, entry := range entries {
		j.replay(entry)
	}
	return j, nil
}

func (j *Journal) replay(entry Entry) {
	j.sequence = max(j.sequence, entry.Sequence)
	if entry.Operation != j.operation {
		j.operation = entry.Operation
		clear(j.holds)
	}
	switch entry.Event {
	case Closed:
		j.operation = ""
		clear(j.holds)
	case TurnEnded:
		delete(j.holds[TurnBegun], subject{entry.Name, entry.Host})
	case Uncordoned:
		delete(j.holds[Cordoned], subject{entry.Name, entry.Host})
	default:
		if j.holds[entry.Event] == nil {
			j.holds[entry.Event] = map[subject]bool{}
		}
		j.holds[entry.Event][subject{entry.Name, entry.Host}] = true
	}
}

// Operation is the id of the open operation, or empty.
func (j *Journal) Operation() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.operation
}

// Kind is that of the open operation, or empty.
func (j *Journal) Kind() Kind {
	kind, _, _ := strings.Cut(j.Operation(), "-")
	return Kind(kind)
}

// Has reports whether the open operation recorded an event that no later one has undone.
func (j *Journal) Has(event Event, name, host string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.holds[event][subject{name, host}]
}

// InAnyTurn reports whether a turn of the host was begun and has not ended.
func (j *Journal) InAnyTurn(host string) bool {
	return slices.ContainsFunc(j.subjects(TurnBegun), func(s subject) bool { return s.host == host })
}

// CordonedNodes lists the nodes that okdup has cordoned and not uncordoned.
func (j *Journal) CordonedNodes() []string {
	var nodes []string
	for _, s := range j.subjects(Cordoned) {
		nodes = append(nodes, s.host)
	}
	slices.Sort(nodes)
	return nodes
}

func (j *Journal) subjects(event Event) []subject {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Collect(maps.Keys(j.holds[event]))
}

// Open lets entries be added through write. It starts the operation id, unless one is open.
func (j *Journal) Open(ctx context.Context, id string, write func(ctx context.Context, line []byte) error) error {
	j.write = write
	if j.Operation() != "" {
		return nil
	}
	return j.Record(ctx, Entry{Event: Opened, Operation: id})
}

// Record returns once the entry is on disk.
func (j *Journal) Record(ctx context.Context, entry Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sequence++
	entry.APIVersion, entry.Sequence, entry.Time = diag.APIVersion, j.sequence, time.Now().UTC()
	entry.Operation = cmp.Or(entry.Operation, j.operation)
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	// The leading newline parts this entry from half of an earlier one.
	if err := j.write(ctx, slices.Concat([]byte("\n"), line, []byte("\n"))); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	j.replay(entry)
	return nil
}
