package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// run is one call of Apply.
type run struct {
	*Client
	ApplyOptions
	// approved is nil when the run plans for itself.
	approved *Plan
	outcome  *Outcome
	// cluster is the newest facts.
	cluster *facts.Cluster
	// converts is set once the run has work beyond preparing.
	converts bool

	emitting sync.Mutex
}

// perform makes the changes of one survey, if they may be made.
func (r *run) perform(ctx context.Context, s *survey) error {
	if err := r.review(s); err != nil {
		return err
	}
	r.note(s.cluster)
	if s.Empty() {
		return nil
	}
	// A saved plan is confirmed once. A fresh one is confirmed each time that it grows.
	if r.Confirm != nil && (r.approved == nil || !r.outcome.Changed) {
		if err := r.Confirm(s.Plan); err != nil {
			return err
		}
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	r.converts = r.converts || s.changes(steps.ControlPlane) || s.changes(steps.Nodes)
	r.emit(diag.Event{Type: diag.RunStarted, Message: r.outcome.Operation, Total: len(s.work)})
	held := approvalOf(s.Plan)
	if r.approved != nil {
		held = approvalOf(r.approved)
	}
	executor := engine.Executor{
		Job: s.job, Emit: r.emit,
		Run: &change.Run{Observer: r.observer, Journal: s.cluster.Journal, BackupDir: r.outcome.BackupDir, WaitTimeout: r.WaitTimeout},
		Approve: func(work engine.Work) error {
			if missing := r.unapproved(held, work); len(missing) > 0 {
				return fmt.Errorf("%w, so plan again: %s", engine.ErrNotApproved, strings.Join(missing, "; "))
			}
			return nil
		},
	}
	cluster, err := executor.Execute(ctx, s.cluster)
	r.note(cluster)
	return err
}

// begin allows writes, and starts an operation unless the journal has one open.
func (r *run) begin(ctx context.Context) error {
	r.pool.AllowWrites()
	r.observer.API.AllowWrites()
	kind := journal.Update
	if r.cluster.Upgrading() {
		kind = journal.Upgrade
	}
	id := fmt.Sprintf("%s-%s-%s", kind, settings.To, time.Now().UTC().Format("20060102T150405Z"))
	if err := r.cluster.Journal.Open(ctx, id, r.appendToJournals); err != nil {
		return err
	}
	r.outcome.Changed = true
	r.note(r.cluster)
	return nil
}

// appendToJournals needs most masters, so that one that is down does not stop the record of its repair.
func (r *run) appendToJournals(ctx context.Context, line []byte) error {
	var masters []string
	for _, h := range r.settings.Hosts {
		if h.Master {
			masters = append(masters, h.Name)
		}
	}
	results := make(chan error)
	for _, name := range masters {
		go func() { results <- host.Append(ctx, r.observer.Conns[name], journal.Path, line) }()
	}
	var failures []error
	for range masters {
		if err := <-results; err != nil {
			failures = append(failures, err)
		}
	}
	if 2*len(failures) < len(masters) {
		return nil
	}
	return errors.Join(failures...)
}

func (r *run) note(cluster *facts.Cluster) {
	r.cluster = cluster
	r.outcome.Hosts, r.outcome.Cordoned = r.hostStates(cluster), cluster.Journal.CordonedNodes()
	if operation := cluster.Journal.Operation(); operation != "" {
		r.outcome.Operation, r.outcome.BackupDir = operation, filepath.Join(r.BackupDir, operation)
	}
}

// finish verifies what should be converted by now, and closes the operation once that is everything.
func (r *run) finish(ctx context.Context) error {
	whole := !slices.ContainsFunc(r.cluster.Hosts, func(h *facts.Host) bool { return !h.Converted() })
	unverified := whole && r.cluster.Journal.Operation() != ""
	if !r.outcome.Changed && !unverified {
		r.outcome.Complete = whole
		return nil
	}
	if r.converts || unverified {
		if err := r.verifyConverted(ctx); err != nil {
			return err
		}
	}
	if whole && !r.workLeft() {
		if err := r.begin(ctx); err != nil {
			return err
		}
		if err := r.cluster.Journal.Record(ctx, journal.Entry{Event: journal.Closed}); err != nil {
			return err
		}
		r.outcome.Complete = true
	}
	r.emit(diag.Event{Type: diag.RunFinished, Message: r.outcome.Operation})
	return nil
}

// workLeft looks past this run's phase and limit.
func (r *run) workLeft() bool {
	job := r.job(func(*facts.Host) bool { return true })
	work, _ := job.Forecast(r.cluster) // what cannot be worked out has stopped the run before
	return len(work) > 0
}

func (r *run) verifyConverted(ctx context.Context) (err error) {
	r.emit(diag.Event{Type: diag.Notice, Step: "verify", Message: "verifying the cluster"})
	converted := func(cluster *facts.Cluster) func(*facts.Host) bool {
		chosen := r.chosen(cluster)
		return func(h *facts.Host) bool {
			return h.NodeConverted() || chosen(h) && r.Phase != string(steps.ControlPlane)
		}
	}
	r.patiently(ctx, func() error {
		var cluster *facts.Cluster
		if r.outcome.Verification, cluster, err = r.verify(ctx, converted); err == nil {
			err = r.outcome.Verification.Findings.Err()
		}
		if err == nil {
			r.note(cluster)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the verification failed: %w", err)
	}
	return nil
}

// patiently repeats a look at the cluster until it succeeds, or for as long as a wait may take.
func (r *run) patiently(ctx context.Context, look func() error) {
	const longestPause = 10 * time.Second
	deadline := time.Now().Add(r.WaitTimeout)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		err := look()
		if err == nil || time.Now().Add(pause).After(deadline) {
			return
		}
		if pause > time.Second {
			r.emit(diag.Event{Type: diag.Waiting, Step: "verify", Message: err.Error()})
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (r *run) emit(event diag.Event) {
	r.emitting.Lock()
	defer r.emitting.Unlock()
	event.APIVersion, event.Time, event.Message = diag.APIVersion, time.Now().UTC(), r.secrets.Redact(event.Message)
	fmt.Fprintf(r.observer.Log, "%s %s %s %s: %s\n", event.Time.Format(time.RFC3339), cmp.Or(event.Host, "cluster"), event.Step, event.Type, event.Message)
	if r.Events != nil {
		r.Events(event)
	}
}
