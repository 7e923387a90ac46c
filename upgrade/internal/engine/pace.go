package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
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
}

// AtOnce caps a window at the number of hosts that can be connected at once, since each turn keeps its connection busy.
func AtOnce(wanted int) int { return min(wanted, remote.MostHosts()) }

func (e *Executor) pace(ctx context.Context, stage steps.Stage, hosts []*facts.Host) error {
	w := window{size: 1}
	q := newQueue(make([]facts.Claims, len(hosts)))
	c := e.facts()
	switch {
	case stage.On == nil:
	case stage.Pace == steps.Together || stage.Pace == steps.OneThenTogether:
		// Nothing is out of service, so one run can show every host's failure.
		w = window{size: e.Run.Observer.Forks, tolerated: len(hosts), canary: stage.Pace == steps.OneThenTogether}
	case stage.Pace == steps.Rolling:
		rollout := c.Settings.Rollout
		wanted := rollout.Window(len(c.Where(func(h *facts.Host) bool { return stage.On(h) && e.Job.Chosen(h) })))
		size := AtOnce(wanted)
		if size < min(wanted, len(hosts)) {
			e.Emit(diag.Event{Type: diag.Notice, Phase: string(stage.Phase), Message: fmt.Sprintf(
				"at most %d nodes go at a time, not %d: okdup connects to one host for every ten files of ulimit -n, up to 500", size, wanted)})
		}
		w = window{size: size, tolerated: size * rollout.MaxFailPercent / 100, keepsFailed: true, canary: true}
		q = e.rollingQueue(ctx, stage, hosts, size)
		if e.Job.StopsAtFirstFailure {
			w.tolerated = 0
		}
	}
	admit := func(i int) error { return e.admit(stage, hosts[i]) }
	progress := estimate{turns: len(hosts), size: w.size}
	return w.run(ctx, q, admit, func(i int) error {
		began := time.Now()
		resumed := stage.InTurn(e.facts(), hosts[i])
		err := e.turn(ctx, stage, hosts[i])
		if err != nil || stage.Pace != steps.Rolling {
			return err
		}
		if !resumed {
			e.timed(time.Since(began))
		}
		if event, more := progress.after(time.Since(began)); more {
			event.Phase = string(stage.Phase)
			e.Emit(event)
		}
		return nil
	})
}

func (e *Executor) rollingQueue(ctx context.Context, stage steps.Stage, hosts []*facts.Host, size int) *queue {
	c := e.facts()
	shares := c.DisruptionDomains()
	q := stageQueue(c, shares, stage, hosts)
	if size == 1 || !shares.FollowPods() {
		return q
	}
	// Evicted pods land on nodes whose turn is still to come.
	q.renew = func(i int) facts.Claims {
		name := hosts[i].Kubelet.NodeName
		pods, err := e.Run.Observer.API.CachedPods(ctx, kube.OnNode(name))
		if err != nil || stage.InTurn(c, hosts[i]) {
			return q.claims[i]
		}
		return shares.With(hosts[i], kube.NewPlacement(nil, pods).PodsOn(name))
	}
	return q
}

// run starts the turns in order, each as soon as there is room and it is admitted, and waits for
// those that it started. Once the time is up only interrupted turns start, and that is reported only if nothing failed.
func (w window) run(ctx context.Context, q *queue, admit, turn func(int) error) error {
	type result struct {
		turn int
		err  error
	}
	results := make(chan result)
	var failures []error
	var late error
	running := 0
	stopped := false
	end := func(ended result) {
		running--
		err := ended.err
		switch {
		case err == nil:
			w.canary = false
			q.finish(ended.turn)
		case errors.Is(err, ErrOutOfTime):
			// Its node is back in service.
			late = err
			q.finish(ended.turn)
			q.dropFresh()
		default:
			failures = append(failures, err)
			stopped = stopped || q.fragile(ended.turn) || len(failures) > w.tolerated || stopsRun(err)
		}
	}
	for {
		for !stopped && ctx.Err() == nil && w.hasRoom(running, len(failures)) {
			i, found := q.next()
			if !found {
				break
			}
			// Finding a turn may have asked the API, and another may have failed meanwhile.
			select {
			case ended := <-results:
				end(ended)
				continue
			default:
			}
			if err := admit(i); err != nil {
				late = err
				q.dropFresh()
				break
			}
			q.start(i)
			go func() { results <- result{i, turn(i)} }()
			running++
		}
		if running == 0 {
			if len(failures) == 0 && len(q.waiting) > 0 {
				return cmp.Or(ctx.Err(), late)
			}
			// An interrupt must not hide what went wrong beside it.
			faults := slices.DeleteFunc(slices.Clone(failures), func(err error) bool { return errors.Is(err, context.Canceled) })
			return cmp.Or(errors.Join(faults...), errors.Join(failures...), late)
		}
		end(<-results)
	}
}

// stopsRun picks the failures that the next host would only repeat or make worse.
func stopsRun(err error) bool {
	return errors.Is(err, change.ErrDrain) || errors.Is(err, change.ErrWorkloads) || errors.Is(err, ErrNotApproved)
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
