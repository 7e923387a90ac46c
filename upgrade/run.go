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
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// run takes one operation from its survey to its end. It owns the lock, the journal, the write guard and the events.
type run struct {
	*session
	RunOptions
	cmd      command
	deadline engine.Deadline
	// approved is nil when the run plans for itself. saved is the plan that was saved last, or nil.
	approved, saved *Plan
	// confirmed is the fresh plan whose operation the run has completed, and whose Then it goes on to.
	confirmed *Plan
	outcome   *Outcome

	// last is the latest survey, and view the newest facts.
	last *survey
	view *target.View
	// journal and folder are nil until the run has begun.
	journal *journal.Writer
	folder  *backup.Folder
	// disruptive is set once the run has work that could leave something broken.
	disruptive bool
	// unlocked says why the run has no lock, if it should have one.
	unlocked diag.Findings

	emitting sync.Mutex
	// failedOn names the hosts on which a step has failed. The cluster's name is empty.
	failedOn []string
}

func (c *Client) newRun(cmd command, options RunOptions) *run {
	options.WaitTimeout = cmp.Or(options.WaitTimeout, DefaultWaitTimeout)
	return &run{session: c.sessionFor(cmd), RunOptions: options, cmd: cmd, outcome: &Outcome{}}
}

// close leaves the client unable to write, as the run found it.
func (r *run) close() {
	r.pool.ForbidWrites()
	r.session.close()
}

// toEnd is a whole run under the lock, which is held in the name of a command.
func (r *run) toEnd(ctx context.Context, command string) (*Outcome, error) {
	defer r.close()
	err := r.driveLocked(ctx, command)
	r.noteAftermath(ctx, err)
	return r.result(err)
}

// drive is the run loop. An upgrade that follows an operation starts only once that is complete, and so verified.
func (r *run) drive(ctx context.Context) error {
	s, err := r.firstSurvey(ctx)
	if err != nil {
		return err
	}
	for {
		err := r.driveOperation(ctx, s)
		if err != nil || !r.outcome.Complete || r.last == nil || r.last.Then == nil {
			return err
		}
		next := r.last.Then.Release
		if r.cmd.phase != "" {
			r.outcome.Notice = strings.TrimSpace(r.outcome.Notice + "\nThe upgrade to " + next + " is still to come. Apply again to start it.")
			return nil
		}
		r.emit(diag.Event{Type: diag.Notice, Message: r.outcome.Wording.Complete + " The upgrade to " + next + " follows."})
		r.confirmed = r.last.Plan
		r.journal, r.folder, r.disruptive = nil, nil, false
		r.outcome.Complete, r.outcome.Verification = false, nil
		if s, err = r.surveyOnceSettled(ctx); err != nil {
			return fmt.Errorf("the upgrade to %s has not begun: %w", next, err)
		}
	}
}

// driveOperation takes one operation to its end. While no API answers, a survey holds only the work that brings one back, and another follows.
func (r *run) driveOperation(ctx context.Context, s *survey) (err error) {
	if s.op == nil && s.Findings.Err() == nil {
		r.outcome.Complete = true
		return nil
	}
	if err := r.perform(ctx, s); err != nil {
		return err
	}
	if s.Partial && r.outcome.Paused == "" {
		if r.approved != nil && r.approved.Partial {
			return nil
		}
		if s, err = r.surveyOnceSettled(ctx); err == nil {
			err = r.perform(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return r.finish(ctx)
}

// surveyWhenIdle repeats a survey until no host is still busy with a command of an earlier run. A backup need not wait.
func (r *run) surveyWhenIdle(ctx context.Context) (s *survey, _ error) {
	err := r.poll(ctx, "", func() (err error) {
		if s, err = r.survey(ctx, r.cmd); err != nil || s.view == nil || r.cmd.kind == operation.Backup {
			return poll.Permanent(err)
		}
		for _, h := range s.view.Where(r.limited) {
			if job := h.Job(); job != "" {
				return fmt.Errorf("the unit %s, which an earlier run started on %s, is still at work; if it hangs, end it there with: systemctl stop %[1]s", job, h.Name)
			}
		}
		return nil
	})
	return s, err
}

// surveyOnceSettled gives a cluster whose API has just come back time to pass the checks.
func (r *run) surveyOnceSettled(ctx context.Context) (s *survey, _ error) {
	err := r.poll(ctx, "", func() (err error) {
		s, err = r.survey(ctx, r.cmd)
		switch {
		case err != nil:
			return err
		case s.Partial:
			return fmt.Errorf("no master's API answers: %w", s.view.APIErr)
		}
		return s.Findings.Err()
	})
	return s, err
}

// perform makes the changes of one survey, if they may be made.
func (r *run) perform(ctx context.Context, s *survey) error {
	r.last = s
	// The proof reads the cluster again, which by then may run another release.
	r.releaseFor = func(*facts.Cluster) *release.Release { return nil }
	if s.view != nil {
		r.note(s.view)
	}
	if err := r.review(s); err != nil {
		r.outcome.Refused = s.Plan
		return err
	}
	if s.Empty() {
		r.tellIgnored(s.Findings)
		return nil
	}
	if err := r.unlocked.Err(); err != nil {
		return err
	}
	// A saved plan is confirmed once. A fresh one is confirmed each time that it grows.
	if r.Confirm != nil && (r.binding(s) == nil || !r.outcome.Changed) {
		if err := r.Confirm(s.Plan); err != nil {
			return err
		}
	}
	if err := r.saveDiscarded(ctx); err != nil {
		return err
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	if err := r.record(ctx, s.op.Record.First); err != nil {
		return err
	}
	r.disruptive = r.disruptive || slices.ContainsFunc(s.work, func(w engine.Work) bool { return w.Stage.Journaled() })
	err := r.execute(ctx, s)
	if errors.Is(err, engine.ErrOutOfTime) {
		r.outcome.Paused = r.secrets.Redact(err.Error())
		r.emit(diag.Event{Type: diag.RunPaused, Message: r.outcome.Paused})
		return nil
	}
	return err
}

// saveDiscarded holds a restore to the loss that was listed.
func (r *run) saveDiscarded(ctx context.Context) error {
	if r.last.restore == nil {
		return nil
	}
	err := r.last.restore.SaveDiscarded(ctx, r.view.Cluster)
	if refused, is := errors.AsType[diag.Findings](err); is {
		return r.applyWaivers(refused)
	}
	return err
}

// begin allows writes, and opens the operation in the journal unless that has it.
func (r *run) begin(ctx context.Context) (err error) {
	if err := r.unlocked.Err(); err != nil {
		return err
	}
	op := r.last.op
	// A folder that cannot be used is refused before anything is written.
	if r.view.Journal.Operation() != "" {
		if _, err := r.openFolder(op, r.view); err != nil {
			return err
		}
	}
	r.pool.AllowWrites()
	r.observer.API.AllowWrites()
	write, stamp := r.appendToJournals, "20060102T150405Z"
	if op.Record.Unwritten {
		write, stamp = func(context.Context, []byte) error { return nil }, "20060102T150405.000Z"
	}
	id := op.Record.Name + "-" + time.Now().UTC().Format(stamp)
	if r.journal, err = journal.Begin(ctx, r.view.Journal, id, op.Record.Opening, write); err != nil {
		return err
	}
	r.outcome.Changed = true
	r.note(r.view.On(r.view.WithJournal(r.journal.State)))
	folder, err := r.openFolder(op, r.view)
	if err == nil && op.Record.Unwritten {
		err = folder.Begin()
	}
	if err == nil {
		r.folder = folder
	}
	return err
}

func (r *run) execute(ctx context.Context, s *survey) error {
	r.emit(diag.Event{Type: diag.RunStarted, Message: r.outcome.Operation, Total: len(s.work)})
	defer context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), context.Canceled) {
			r.emit(diag.Event{Type: diag.Notice, Message: "interrupted: finishing the change in hand, and starting again whatever was stopped; from then on a second interrupt stops at once"})
		}
	})()
	approved := r.approved
	if approved == nil || approved.follows(s) {
		approved = s.Plan
	}
	executor := engine.Executor{
		Job: s.job, Emit: r.emit, Approve: r.approves(approved), Deadline: r.deadline, Changing: r.beforeChanges(s),
		Run: &change.Run{Observer: r.observer, Journal: r.journal, Backups: r.folder, WaitTimeout: r.WaitTimeout},
	}
	v, err := executor.Execute(ctx, r.view)
	_, r.outcome.Rejected = errors.AsType[change.Rejected](err)
	// Only the API tells which pods have their exact image.
	if v.ReplacesPods() && ctx.Err() == nil {
		v = v.On(r.observer.WithFreshAPI(ctx, v.Cluster))
	}
	r.note(v)
	return err
}

// beforeChanges has the journal told what is about to happen, once the backups are made.
func (r *run) beforeChanges(s *survey) func(ctx context.Context, host string) error {
	var once sync.Once
	var failure error
	return func(ctx context.Context, host string) error {
		once.Do(func() { failure = r.recordNotes(ctx, s) })
		note := s.op.Record.HostNote
		if failure != nil || note == "" || r.journal.Has(note, "", host) {
			return failure
		}
		return r.journal.Record(ctx, journal.Entry{Event: note, Host: host})
	}
}

func (r *run) recordNotes(ctx context.Context, s *survey) error {
	var notes []journal.Entry
	if s.op.Record.Notes != nil {
		notes = s.op.Record.Notes(r.view)
	}
	if s.restore != nil {
		// People may have written more while the snapshot was taken and copied.
		if err := r.saveDiscarded(ctx); err != nil {
			return err
		}
		if dir := s.restore.SavedIn(); dir != "" {
			r.emit(diag.Event{Type: diag.Notice, Message: "what is discarded is saved in " + dir})
		}
		notes = append(notes, s.restore.Notes(r.view.Cluster)...)
	}
	return r.record(ctx, notes)
}

func (r *run) record(ctx context.Context, entries []journal.Entry) error {
	for _, entry := range entries {
		if err := r.journal.Record(ctx, entry); err != nil {
			return err
		}
	}
	return nil
}

// finish proves what the run has done, and ends the operation once that is everything.
func (r *run) finish(ctx context.Context) error {
	op := r.last.op
	if op.End == nil {
		return nil
	}
	pending := op.Pending(r.view)
	if !r.outcome.Changed && !pending {
		r.outcome.Complete = op.End(r.view).Complete
		return nil
	}
	if r.outcome.Paused == "" {
		if err := r.prove(ctx, pending); err != nil {
			return err
		}
		if err := r.end(ctx, op.End(r.view)); err != nil {
			return err
		}
	}
	r.emit(diag.Event{Type: diag.RunFinished, Message: r.outcome.Operation})
	return nil
}

func (r *run) prove(ctx context.Context, pending bool) error {
	if !r.disruptive && !pending {
		return nil
	}
	// A failed proof must read as a failed run and not as a refusal, even if earlier runs made every change.
	if r.cmd.kind == operation.Rollback && !r.outcome.Changed {
		if err := r.begin(ctx); err != nil {
			return err
		}
	}
	if err := r.awaitVerified(ctx); err != nil || !r.last.op.Pending(r.view) {
		return err
	}
	return r.awaitApplications(ctx)
}

func (r *run) end(ctx context.Context, ending operation.Ending) error {
	if len(ending.Entries) > 0 && r.journal == nil {
		if err := r.begin(ctx); err != nil {
			return err
		}
	}
	if err := r.record(ctx, ending.Entries); err != nil {
		return fmt.Errorf("the hosts are done, but: %w", err)
	}
	r.note(r.view)
	r.outcome.Complete, r.outcome.Notice, r.outcome.Aftermath.Unlisted = ending.Complete, ending.Notice, ending.Unlisted
	if ending.Complete {
		r.outcome.Cordoned = nil
	}
	return nil
}

// note takes the newest facts into the outcome.
func (r *run) note(v *target.View) {
	r.view, r.outcome.Wording = v, r.last.op.Wording
	r.outcome.Hosts = r.hostStates(r.last.op, v)
	r.outcome.Cordoned = slices.DeleteFunc(v.Journal.Hosts(journal.Cordoned), func(name string) bool { return v.API != nil && v.API.Node(name) == nil })
	if id := v.Journal.Operation(); id != "" {
		r.outcome.Operation, r.outcome.BackupDir = id, filepath.Join(r.options.backupDir(), id)
	}
}

// awaitVerified gives the cluster as long as a wait may take to pass the operation's proof.
func (r *run) awaitVerified(ctx context.Context) error {
	r.emit(diag.Event{Type: diag.Notice, Step: "verify", Message: "verifying the cluster"})
	op := r.last.op
	err := r.poll(ctx, "verify", func() (err error) {
		var fresh *target.View
		r.outcome.Verification, err = r.verify(ctx, func(cluster *facts.Cluster) []checks.Result {
			fresh = r.view.On(cluster.Continuing(r.view.Cluster))
			in := r.checkInput(op, fresh)
			in.Chosen = func(h *facts.Host) bool { return op.Chosen(h) && r.cmd.phase != steps.ControlPlane }
			return op.Prove(in)
		})
		if err == nil {
			err = r.outcome.Verification.Findings.Err()
		}
		if err == nil {
			r.note(fresh)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the verification failed: %w", err)
	}
	return nil
}

// Each look reads every host.
var looking = poll.Backoff{First: 50 * time.Millisecond, Longest: 10 * time.Second, Factor: 2}

// poll repeats a look at the cluster until it succeeds, or for as long as a wait may take. It returns the last look's error.
func (r *run) poll(ctx context.Context, step string, look func() error) error {
	const quietFor = 2 * time.Second
	began := time.Now()
	err := looking.For(ctx, r.WaitTimeout, func() error {
		err := look()
		if err != nil && !poll.IsPermanent(err) && time.Since(began) > quietFor {
			r.emit(diag.Event{Type: diag.Waiting, Step: step, Message: err.Error()})
		}
		return err
	})
	if stuck, is := errors.AsType[poll.Stuck](err); is {
		return cmp.Or(ctx.Err(), stuck.Last)
	}
	return cmp.Or(ctx.Err(), err)
}

// appendToJournals needs most masters, so that one that is down does not stop the record of its repair.
func (r *run) appendToJournals(ctx context.Context, line []byte) error {
	masters, results := r.masters(), make(chan error)
	for _, master := range masters {
		go func() { results <- host.Append(ctx, master, journal.Path, line) }()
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

func (r *run) emit(event diag.Event) {
	r.emitting.Lock()
	defer r.emitting.Unlock()
	event.APIVersion, event.Time, event.Message = diag.APIVersion, time.Now().UTC(), r.secrets.Redact(event.Message)
	fmt.Fprintf(r.log, "%s %s %s %s: %s\n", event.Time.Format(time.RFC3339), cmp.Or(event.Host, "cluster"), event.Step, event.Type, event.Message)
	if event.Type == diag.StepFailed {
		r.failedOn = append(r.failedOn, event.Host)
	}
	if r.Events != nil {
		r.Events(event)
	}
}
