package engine

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/okdup/okdup/diag"
)

// estimate tells how long the rest of a rolling stage will take, from the turns so far.
type estimate struct {
	turns, size int

	mu    sync.Mutex
	done  int
	spent time.Duration
}

// after records a finished turn, and returns the new estimate. It returns false after the last turn.
func (e *estimate) after(turn time.Duration) (diag.Event, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.done++
	e.spent += turn
	rest := e.turns - e.done
	average := e.spent / time.Duration(e.done)
	left := average * time.Duration(max(rest, e.size)) / time.Duration(e.size)
	shown := "less than a minute"
	if left >= time.Minute {
		shown = "about " + strings.TrimSuffix(left.Round(time.Minute).String(), "0s")
	}
	return diag.Event{
		Type: diag.Estimate, SecondsLeft: int(left.Seconds()) + 1,
		Message: fmt.Sprintf("%d of %d nodes are done, and the others will take %s", e.done, e.turns, shown),
	}, rest > 0
}
