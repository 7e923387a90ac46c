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

// flush is entries that go to disk together, so that many hosts' turns do not queue for the masters.
type flush struct {
	entries []Entry
	lines   []byte
	once    sync.Once
	err     error
}

// Record returns once the entry is on disk.
func (j *Journal) Record(ctx context.Context, entry Entry) error {
	f, err := j.enqueue(entry)
	if err != nil {
		return err
	}
	// The write serves other callers too.
	f.once.Do(func() { f.err = j.flush(context.WithoutCancel(ctx), f) })
	return f.err
}

func (j *Journal) enqueue(entry Entry) (*flush, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.sequence++
	entry.APIVersion, entry.Sequence, entry.Time = diag.APIVersion, j.sequence, time.Now().UTC()
	entry.Operation = cmp.Or(entry.Operation, j.open.id)
	line, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	j.next = cmp.Or(j.next, &flush{})
	// The leading newline parts this entry from half of an earlier one.
	j.next.entries, j.next.lines = append(j.next.entries, entry), slices.Concat(j.next.lines, []byte("\n"), line, []byte("\n"))
	return j.next, nil
}

func (j *Journal) flush(ctx context.Context, f *flush) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	j.mu.Lock()
	j.next = nil
	j.mu.Unlock()
	if err := j.write(ctx, f.lines); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, entry := range f.entries {
		j.replay(entry)
	}
	return nil
}
