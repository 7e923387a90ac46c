package journal

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/release"
)

// Span is one operation of the history: when it began and ended, and what it led to.
type Span struct {
	ID string
	// From and To are the builds that it goes between, if the journal says.
	From, To string
	// Ended is zero while the operation is open. It opens again for its rollback, and an upgrade for a late worker.
	Opened, Ended time.Time
	// RolledBack stays set while a host that the rollback had missed is taken back.
	RolledBack bool

	// worked is the sequence number of its latest entry.
	worked int
}

// Kind is what the operation does.
func (s Span) Kind() Kind { return kindOf(s.ID) }

// Release is the one that the operation leads to, or stays at.
func (s Span) Release() *release.Release { return releaseOf(s.ID) }

// Open reports whether the operation, or its rollback, is unfinished.
func (s Span) Open() bool { return s.Ended.IsZero() }

func (s *Span) replay(entry Entry) {
	// A run that has only taken its snapshot has not gone back to work on an operation that had ended.
	if entry.Event == BackedUp && !s.Open() {
		return
	}
	s.worked = entry.Sequence
	s.From, s.To = cmp.Or(entry.From, s.From), cmp.Or(entry.To, s.To)
	s.RolledBack = s.RolledBack || entry.Event == RolledBack
	s.Ended = time.Time{}
	if entry.Event == Closed || entry.Event == RolledBack {
		s.Ended = entry.Time
	}
}

// History is operations, in the order in which they began.
type History []Span

// History lists every operation.
func (s State) History() (history History) {
	if s.log == nil {
		return nil
	}
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	for _, o := range s.log.all {
		history = append(history, o.span)
	}
	// The rollback of an upgrade takes with it whatever was done at that release.
	for i, upgrade := range history {
		for j := i + 1; j < len(history) && upgrade.Kind() == Upgrade && upgrade.RolledBack; j++ {
			history[j].RolledBack = history[j].RolledBack || history[j].Release() == upgrade.Release() && history[j].worked < upgrade.worked
		}
	}
	return history
}

// Where keeps the operations that pass a test.
func (h History) Where(test func(Span) bool) History {
	return slices.DeleteFunc(slices.Clone(h), func(s Span) bool { return !test(s) })
}

// Of keeps the operations of some kinds.
func (h History) Of(kinds ...Kind) History {
	return h.Where(func(s Span) bool { return slices.Contains(kinds, s.Kind()) })
}

// Standing keeps the operations that are not rolled back.
func (h History) Standing() History { return h.Where(func(s Span) bool { return !s.RolledBack }) }

// After keeps the operations that began after one.
func (h History) After(id string) History {
	i := slices.IndexFunc(h, func(s Span) bool { return s.ID == id })
	if i < 0 {
		return nil
	}
	return h[i+1:]
}

// Last is the operation that began last. It has no ID if there is none.
func (h History) Last() Span {
	if len(h) == 0 {
		return Span{}
	}
	return h[len(h)-1]
}

// LastWorkedOn is the operation with the latest entry. It has no ID if there is none.
func (h History) LastWorkedOn() (last Span) {
	for _, s := range h {
		if s.worked > last.worked {
			last = s
		}
	}
	return last
}

// TagBehind is the name with a tag that an operation, or its rollback, last put an image with a digest in the place of. It may be empty.
func (s State) TagBehind(image string) string {
	for _, span := range slices.Backward(s.History()) {
		its := s.Of(span.ID)
		images := cmp.Or(its.Opening().Images, &Images{})
		given := []map[string]string{images.Digests}
		if its.Rollback() != nil {
			given = []map[string]string{images.OldDigests, images.Digests}
		}
		for _, digests := range given {
			for _, name := range slices.Sorted(maps.Keys(digests)) {
				if digests[name] == image {
					return name
				}
			}
		}
	}
	return ""
}

// ImageChanges lists what each later update has done to the images. One whose rollback has begun is there twice.
func (s State) ImageChanges() (all []Images) {
	for _, span := range s.History().After(s.Operation()) {
		later := s.Of(span.ID)
		images := later.Opening().Images
		if images == nil {
			continue
		}
		all = append(all, *images)
		if later.Rollback() != nil {
			all = append(all, *images)
		}
	}
	return all
}
