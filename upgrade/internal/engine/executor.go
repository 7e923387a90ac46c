package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/interrupt"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// ErrNotApproved is wrapped by every error of Executor.Approve. It stops the run, however many failures the inventory tolerates.
var ErrNotApproved = errors.New("the plan does not hold this change")

// Executor performs a job.
type Executor struct {
	Job      Job
	Run      *change.Run
	Deadline Deadline
	// Approve returns an error for work that the plan does not hold.
	Approve func(Work) error
	// Changing, unless it is nil, is called before each step that is no guard. It must be safe for concurrent use.
	Changing func(ctx context.Context, host string) error
	// Emit must be safe for concurrent use.
	Emit func(diag.Event)

	// runShield is the context of the whole run, and the parent of each turn's.
	runShield *interrupt.Shield
	// leftDown has the hosts on which an earlier run left a service stopped.
	leftDown map[string]bool
	// indexes has each host's place among the cluster's, which no stage changes.
	indexes map[string]int

	mu      sync.Mutex
	cluster *target.View
	// apiStale is set once a change may have outdated the API's facts.
	apiStale bool
	// longestTurn and inControlPlane are for the Deadline.
	longestTurn    time.Duration
	inControlPlane bool
}

// StepError is the failure of one step on one host, or on the cluster if Host is empty.
type StepError struct {
	Step steps.Step
	Host string
	Err  error
}

func (e *StepError) Error() string {
	if e.Host == "" {
		return fmt.Sprintf("%s failed: %v", e.Step.Name, e.Err)
	}
	return fmt.Sprintf("%s failed on %s: %v", e.Step.Name, e.Host, e.Err)
}

func (e *StepError) Unwrap() error { return e.Err }

// Execute goes through the stages in order, and returns the facts as it last saw them.
func (e *Executor) Execute(ctx context.Context, c *target.View) (*target.View, error) {
	e.cluster, e.indexes = c, map[string]int{}
	for i, h := range c.Hosts {
		e.indexes[h.Name] = i
	}
	e.runShield = interrupt.NewShield(ctx)
	defer e.runShield.Close()
	if err := e.holdLeftDown(c); err != nil {
		return c, err
	}
	// Without the API, only the interrupted turns were planned. So it is not read even if those bring it back.
	resuming := c.API == nil
	for _, stage := range e.Job.Procedure {
		if !resuming && e.apiStale && stage.ReadsAPI() && len(e.Job.turns(stage, e.facts())) > 0 {
			if err := e.refreshAPI(e.runShield, stage); err != nil {
				return e.facts(), err
			}
		}
		hosts := slices.DeleteFunc(e.Job.turns(stage, e.facts()), func(h *facts.Host) bool { return !e.hasWork(stage, h) })
		if err := e.pace(e.runShield, stage, hosts); err != nil {
			return e.facts(), err
		}
	}
	return e.facts(), nil
}

func (e *Executor) facts() *target.View {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.cluster
}

func (e *Executor) refreshAPI(ctx context.Context, stage steps.Stage) error {
	err := e.env(stage, stage.Steps[0], nil).Await(ctx, func(ctx context.Context) error {
		fresh := e.Run.Observer.WithFreshAPI(ctx, e.facts().Cluster)
		if fresh.APIErr == nil {
			e.cluster = e.cluster.On(fresh)
			e.apiStale = false
		}
		return fresh.APIErr
	})
	if err != nil {
		return &StepError{Step: stage.Steps[0], Err: fmt.Errorf("read the API: %w", err)}
	}
	return nil
}

func (e *Executor) hasWork(stage steps.Stage, h *facts.Host) bool {
	c := e.facts()
	return stage.InTurn(c, h) || slices.ContainsFunc(stage.Steps, func(step steps.Step) bool {
		changes, err := e.Job.changes(stage, step, c, h)
		return err != nil || len(changes) > 0
	})
}

// turn takes one host, or the cluster, through a stage. The host is read again after every step
// that changed it, so that each step starts from what is really there.
func (e *Executor) turn(run context.Context, stage steps.Stage, h *facts.Host) error {
	ctx := interrupt.NewShield(run)
	defer ctx.Close()
	if h != nil && h.Node {
		defer e.Run.Observer.API.StopWatching(h.Kubelet.NodeName)
	}
	if err := e.takeOverHold(ctx, stage, h); err != nil {
		return err
	}
	stale := true
	for _, step := range stage.Steps {
		var err error
		if stale {
			h, err = e.observe(ctx, h)
		}
		if err == nil {
			h, stale, err = e.step(ctx, stage, step, h)
		}
		if errors.Is(err, change.ErrBackInService) {
			failed := !errors.Is(err, context.Canceled) && !errors.Is(err, change.ErrLate)
			ended := journal.Entry{Event: journal.TurnEnded, Name: stage.ID, Host: steps.NameOf(h), Failed: failed}
			err = errors.Join(err, e.Run.Journal.Record(context.WithoutCancel(ctx), ended))
		}
		if err != nil {
			return e.fail(stage, step, h, err)
		}
	}
	var err error
	if e.begun(stage, h) {
		err = e.record(ctx, journal.TurnEnded, stage.ID, h)
	}
	if err == nil && stale {
		_, err = e.observe(ctx, h)
	}
	if err != nil {
		return e.fail(stage, stage.Steps[len(stage.Steps)-1], h, err)
	}
	return nil
}

// begun reports whether the journal has the turn open.
func (e *Executor) begun(stage steps.Stage, h *facts.Host) bool {
	return e.Run.Journal.Has(journal.TurnBegun, stage.ID, steps.NameOf(h))
}

func (e *Executor) fail(stage steps.Stage, step steps.Step, h *facts.Host, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, change.ErrLate) && errors.Is(err, change.ErrBackInService) {
		return fmt.Errorf("%w: %s: %w", ErrOutOfTime, h.Name, err)
	}
	e.env(stage, step, h).Emit(diag.StepFailed, err.Error())
	return &StepError{Step: step, Host: steps.NameOf(h), Err: err}
}

func (e *Executor) observe(ctx context.Context, h *facts.Host) (*facts.Host, error) {
	if h == nil {
		return nil, nil
	}
	fresh := e.Run.Observer.Host(ctx, h.Host)
	if !fresh.Readable() {
		return h, errors.Join(ctx.Err(), fresh.Unreadable())
	}
	e.learn(fresh)
	return fresh, nil
}

func (e *Executor) learn(fresh *facts.Host) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cluster = e.cluster.On(e.cluster.WithAt(e.indexes[fresh.Name], fresh))
}

// step performs one step. It returns the newest facts of the host, and whether the host has changed since they were read.
func (e *Executor) step(ctx *interrupt.Shield, stage steps.Stage, step steps.Step, h *facts.Host) (_ *facts.Host, stale bool, _ error) {
	changes, err := e.Job.changes(stage, step, e.facts(), h)
	if err != nil || len(changes) == 0 {
		return h, false, err
	}
	work := Work{Stage: stage, Step: step, Host: steps.NameOf(h), Changes: describe(changes)}
	if err := errors.Join(ctx.Err(), e.Approve(work)); err != nil {
		return h, false, err
	}
	env := e.env(stage, step, h)
	env.Stopping = ctx.Done()
	env.Emit(diag.StepStarted, step.Title)
	if e.Changing != nil && !step.Guard {
		if err := e.Changing(context.WithoutCancel(ctx), work.Host); err != nil {
			return h, false, err
		}
	}
	if stage.Journaled() && !e.begun(stage, h) {
		if err := e.record(ctx, journal.TurnBegun, stage.ID, h); err != nil {
			return h, false, err
		}
	}
	e.mu.Lock()
	e.apiStale = true
	e.mu.Unlock()
	// Only workers get batches. The control plane's hosts are few, so their changes are shown, and can be stopped, one by one.
	if h != nil && h.Worker() && !h.Etcd {
		changes = change.Batched(changes)
	}
	for _, c := range changes {
		if err := e.perform(ctx, stage, h, env, c); err != nil {
			return h, true, err
		}
	}
	if step.Recorded {
		if err := e.record(ctx, journal.StepDone, step.Name, h); err != nil {
			return h, true, err
		}
	}
	env.Emit(diag.StepDone, step.Title)
	if env.After == nil {
		return h, true, nil
	}
	e.learn(env.After)
	return env.After, false, nil
}

func (e *Executor) record(ctx context.Context, event journal.Event, name string, h *facts.Host) error {
	return e.Run.Journal.Record(context.WithoutCancel(ctx), journal.Entry{Event: event, Name: name, Host: steps.NameOf(h)})
}

func (e *Executor) env(stage steps.Stage, step steps.Step, h *facts.Host) *change.Env {
	c := e.facts()
	env := &change.Env{Run: e.Run, Cluster: c, Host: h, DrainBy: e.drainBy(stage), Emit: func(kind diag.EventType, message string) {
		e.Emit(diag.Event{Type: kind, Phase: string(stage.Phase), Step: step.Name, Host: steps.NameOf(h), Message: message})
	}}
	if h == nil {
		env.Host = c.FirstMaster()
	}
	return env
}
