package journal

import (
	"cmp"
	"time"
)

// Span is when an operation began and ended, and what it led to.
type Span struct {
	ID string
	// To is the build that it leads to, if the journal says.
	To string
	// Ended is zero while the operation is open, as it is again during its rollback.
	Opened, Ended time.Time
	RolledBack    bool
}

// Kind is what the operation does.
func (s Span) Kind() Kind { return kindOf(s.ID) }

func (s *Span) replay(entry Entry) {
	if s.ID == "" {
		s.ID, s.Opened = entry.Operation, entry.Time
	}
	s.To = cmp.Or(entry.To, s.To)
	if s.Ended, s.RolledBack = (time.Time{}), entry.Event == RolledBack; s.RolledBack || entry.Event == Closed {
		s.Ended = entry.Time
	}
}

// History lists every operation, oldest first.
func (j *Journal) History() (spans []Span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.all {
		spans = append(spans, o.span)
	}
	return spans
}
