package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// ErrOutOfTime ends a run that has stopped at a stable point, because of its Deadline.
var ErrOutOfTime = errors.New("the time is up")

// Deadline is the end of the operator's window. The zero Deadline has no end.
type Deadline struct {
	At time.Time
	// HostTime is what a host is expected to take, until one has been timed.
	HostTime time.Duration
}

// admit returns ErrOutOfTime for a turn that should not begin. An interrupted one always goes on,
// since its host may be out of service.
func (e *Executor) admit(stage steps.Stage, h *facts.Host) error {
	c := e.facts()
	if e.Deadline.At.IsZero() || stage.InTurn(c, h) {
		return nil
	}
	what := "the " + string(stage.Phase) + " phase"
	var needed time.Duration
	mastersLeft := slices.DeleteFunc(c.Masters(), c.Done)
	switch {
	// What follows the last node only tidies up.
	case stage.Phase == steps.Nodes && h == nil:
		return nil
	case stage.Phase == steps.Nodes:
		what = h.Name
		needed = e.hostTime()
		// A run does not stop inside the control plane's phase.
	case e.inControlPlane && stage.Phase == steps.ControlPlane,
		e.Job.UnbrokenControlPlane && len(mastersLeft) > 0 && !c.MastersUntouched():
		e.inControlPlane = true
		return nil
	case stage.Phase == steps.ControlPlane:
		needed = time.Duration(len(mastersLeft)+1) * e.Deadline.HostTime
	}
	left := time.Until(e.Deadline.At)
	if left < needed || left <= 0 {
		return fmt.Errorf("%w: %s was not begun, as it is expected to take %s and %s were left",
			ErrOutOfTime, what, needed.Round(time.Second), max(left, 0).Round(time.Second))
	}
	e.inControlPlane = stage.Phase == steps.ControlPlane
	return nil
}

// hostTime is how long a worker's turn is expected to take: the longest so far, plus 25%.
func (e *Executor) hostTime() time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.longestTurn == 0 {
		return e.Deadline.HostTime
	}
	return e.longestTurn * 5 / 4
}

func (e *Executor) timed(turn time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.longestTurn = max(e.longestTurn, turn)
}

// drainBy is when a worker's drain has to give up, so that half of hostTime is left for the rest of its turn.
func (e *Executor) drainBy(stage steps.Stage) time.Time {
	if e.Deadline.At.IsZero() || stage.Phase != steps.Nodes {
		return time.Time{}
	}
	return e.Deadline.At.Add(-e.hostTime() / 2)
}
