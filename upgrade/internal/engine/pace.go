package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// window says how many turns may be under way, and how many may fail before no more start.
type window struct {
	size, tolerated int
	// keepsFailed counts a failed host as still under way, since it is still out of service.
	keepsFailed bool
	// canary keeps the window at one until a turn has succeeded.
	canary bool
	// alone, unless it is nil, picks the turns of which only one may be under way. If one fails, no more start.
	alone func(int) bool
}

func (e *Executor) pace(ctx context.Context, stage steps.Stage, hosts []*facts.Host) error {
	w := window{size: 1}
	switch c := e.facts(); {
	case stage.On == nil:
	case stage.Pace == steps.Together:
		// Nothing is out of service, so one run can show every host's failure.
		w = window{size: e.Run.Observer.Forks, tolerated: len(hosts)}
	case stage.Pace == steps.Rolling:
		rollout := c.Settings.Rollout
		size := rollout.Window(len(c.Where(func(h *facts.Host) bool { return stage.On(h) && e.Job.Chosen(h) })))
		w = window{size: size, tolerated: size * rollout.MaxFailPercent / 100, keepsFailed: true, canary: true}
		// A turn may reboot the host or stop its Docker, and two members down can cost etcd its quorum.
		w.alone = func(i int) bool { return c.Storage(hosts[i]) || hosts[i].Etcd }
		// A configuration that one node fails on must reach no other.
		if !c.Advancing() {
			w.tolerated = 0
		}
	}
	admit := func(i int) error { return e.admit(stage, hosts[i]) }
	return w.run(ctx, len(hosts), admit, func(i int) error {
		began, resumed := time.Now(), stage.InTurn(e.facts(), hosts[i])
		err := e.turn(ctx, stage, hosts[i])
		if err == nil && !resumed && stage.Pace == steps.Rolling {
			e.timed(time.Since(began))
		}
		return err
	})
}

// run starts the turns in order, each as soon as there is room and it is admitted, and waits for
// those that it started. Running out of time is reported only if nothing failed.
func (w window) run(ctx context.Context, turns int, admit, turn func(int) error) error {
	type result struct {
		alone bool
		err   error
	}
	results := make(chan result)
	var failures []error
	var late error
	var waiting []int
	for i := range turns {
		waiting = append(waiting, i)
	}
	alone := func(i int) bool { return w.alone != nil && w.alone(i) }
	running, stopped, oneAlone := 0, false, false
	for {
		for !stopped && late == nil && ctx.Err() == nil && w.hasRoom(running, len(failures)) {
			next := slices.IndexFunc(waiting, func(i int) bool { return !oneAlone || !alone(i) })
			if next < 0 {
				break
			}
			i := waiting[next]
			if late = admit(i); late == nil {
				go func() { results <- result{alone(i), turn(i)} }()
				waiting, oneAlone = slices.Delete(waiting, next, next+1), oneAlone || alone(i)
				running++
			}
		}
		if running == 0 {
			if len(failures) == 0 && late == nil && len(waiting) > 0 {
				return ctx.Err()
			}
			// An interrupt must not hide what went wrong beside it.
			faults := slices.DeleteFunc(slices.Clone(failures), func(err error) bool { return errors.Is(err, context.Canceled) })
			return cmp.Or(errors.Join(faults...), errors.Join(failures...), late)
		}
		ended := <-results
		running--
		oneAlone = oneAlone && !ended.alone
		switch err := ended.err; {
		case err == nil:
			w.canary = false
		case errors.Is(err, ErrOutOfTime):
			late = err
		default:
			failures = append(failures, err)
			stopped = stopped || ended.alone || len(failures) > w.tolerated || errors.Is(err, change.ErrDrain) || errors.Is(err, ErrNotApproved)
		}
	}
}

func (w window) hasRoom(running, failed int) bool {
	if w.canary && running > 0 {
		return false
	}
	if w.keepsFailed {
		running += failed
	}
	return running < w.size
}
