package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/diag"
)

// Writer adds entries to one operation. It is safe for concurrent use.
type Writer struct {
	State
	id    string
	write func(ctx context.Context, lines []byte) error

	// next gathers the entries that come in while writing is held. The log's lock guards it.
	next    *flush
	writing sync.Mutex
}

// flush is entries that go to disk together, so that many hosts' turns do not queue for the masters.
type flush struct {
	entries []Entry
	lines   []byte
	once    sync.Once
	err     error
}

// Begin goes on with the State's operation. If it has none, it opens one with this id and first entry.
func Begin(ctx context.Context, s State, id string, opening Entry, write func(ctx context.Context, lines []byte) error) (*Writer, error) {
	if s.operation != nil {
		return &Writer{State: s, id: s.Operation(), write: write}, nil
	}
	s.log = cmp.Or(s.log, &log{})
	if s.Of(id).operation != nil {
		id += fmt.Sprint("-", len(s.History()))
	}
	w := &Writer{State: s, id: id, write: write}
	opening.Event = Opened
	if err := w.Record(ctx, opening); err != nil {
		return nil, err
	}
	w.State = s.Of(id)
	return w, nil
}

// Record returns once the entry is on disk.
func (w *Writer) Record(ctx context.Context, entry Entry) error {
	f, err := w.enqueue(entry)
	if err != nil {
		return err
	}
	// The write serves other callers too.
	f.once.Do(func() { f.err = w.flush(context.WithoutCancel(ctx), f) })
	return f.err
}

func (w *Writer) enqueue(entry Entry) (*flush, error) {
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	w.log.sequence++
	entry.APIVersion, entry.Operation = diag.APIVersion, w.id
	entry.Sequence, entry.Time = w.log.sequence, time.Now().UTC()
	line, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	w.next = cmp.Or(w.next, &flush{})
	w.next.entries = append(w.next.entries, entry)
	// The leading newline parts this entry from half of an earlier one.
	w.next.lines = slices.Concat(w.next.lines, []byte("\n"), line, []byte("\n"))
	return w.next, nil
}

func (w *Writer) flush(ctx context.Context, f *flush) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	w.log.mu.Lock()
	w.next = nil
	w.log.mu.Unlock()
	if err := w.write(ctx, f.lines); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	for _, entry := range f.entries {
		w.log.replay(entry)
	}
	return nil
}
