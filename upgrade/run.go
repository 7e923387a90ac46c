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
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// run is what Apply, Rollback and Backup share.
type run struct {
	*Client
	RunOptions
	outcome *Outcome
	// cluster is the newest facts.
	cluster  *facts.Cluster
	deadline engine.Deadline
	changing func(ctx context.Context, host string) error
	// unlocked says why the run has no lock, if it has none.
	unlocked diag.Findings

	emitting sync.Mutex
	// failedOn names the hosts on which a step has failed. The cluster's name is empty.
	failedOn []string
}

func (c *Client) newRun(options RunOptions) *run {
	options.WaitTimeout = cmp.Or(options.WaitTimeout, DefaultWaitTimeout)
	return &run{Client: c, RunOptions: options, outcome: &Outcome{}}
}

// whenIdle repeats a survey until no host is still busy with a command of an earlier run.
func (r *run) whenIdle(ctx context.Context, look func(context.Context) (*survey, error)) (s *survey, err error) {
	r.patiently(ctx, "", func() error {
		if s, err = look(ctx); err != nil || s.cluster == nil {
			return nil //nolint:nilerr // Waiting does not mend a failed survey; the caller gets its error.
		}
		if i := slices.IndexFunc(s.cluster.Hosts, func(h *facts.Host) bool { return h.Job() != "" && r.limited(h) }); i >= 0 {
			err = fmt.Errorf("the unit %s, which an earlier run started on %s, is still at work; if it hangs, end it there with: systemctl stop %[1]s",
				s.cluster.Hosts[i].Job(), s.cluster.Hosts[i].Name)
		}
		return err
	})
	return s, cmp.Or(ctx.Err(), err)
}

// begin allows writes, and starts an operation unless the journal has one open.
func (r *run) begin(ctx context.Context) error {
	if err := r.unlocked.Err(); err != nil {
		return err
	}
	if r.cluster.Journal.Operation() != "" {
		if _, err := r.folder(r.cluster); err != nil {
			return err
		}
	}
	r.pool.AllowWrites()
	r.observer.API.AllowWrites()
	name, opening := openingOf(r.cluster)
	if err := r.cluster.Journal.Open(ctx, name, time.Now().UTC().Format("20060102T150405Z"), opening, r.appendToJournals); err != nil {
		return err
	}
	r.outcome.Changed = true
	r.note(r.cluster)
	return nil
}

// openingOf names the operation that the cluster is due for, and says between which builds it goes.
func openingOf(cluster *facts.Cluster) (name string, opening journal.Entry) {
	switch u := cluster.Update; {
	case u != nil:
		return string(journal.ZStream) + "-" + settings.VersionOf(u.To), journal.Entry{From: u.From, To: u.To, Images: &u.Images}
	case cluster.Upgrading():
		return string(journal.Upgrade) + "-" + settings.To, journal.Entry{From: cmp.Or(settings.VersionOf(cluster.OldestBuild()), settings.From), To: settings.To}
	}
	return string(journal.Update) + "-" + cluster.Settings.Release, journal.Entry{}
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

// approves lets through the work that a plan holds.
func (r *run) approves(plan *Plan) func(engine.Work) error {
	held := approvalOf(plan)
	return func(work engine.Work) error {
		if missing := r.unapproved(held, work); len(missing) > 0 {
			return fmt.Errorf("%w, so plan again: %s", engine.ErrNotApproved, strings.Join(missing, "; "))
		}
		return nil
	}
}

// execute does a job of so many steps, and returns the folder that its backups went to.
func (r *run) execute(ctx context.Context, job engine.Job, steps int, approve func(engine.Work) error) (*backup.Folder, error) {
	folder, err := r.folder(r.cluster)
	if err != nil {
		return nil, err
	}
	r.emit(diag.Event{Type: diag.RunStarted, Message: r.outcome.Operation, Total: steps})
	defer context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), context.Canceled) {
			r.emit(diag.Event{Type: diag.Notice, Message: "interrupted: finishing the change in hand, and starting again whatever was stopped; from then on a second interrupt stops at once"})
		}
	})()
	executor := engine.Executor{
		Job: job, Emit: r.emit, Approve: approve, Deadline: r.deadline, Changing: r.changing,
		Run: &change.Run{Observer: r.observer, Journal: r.cluster.Journal, Backups: folder, WaitTimeout: r.WaitTimeout},
	}
	cluster, err := executor.Execute(ctx, r.cluster)
	_, r.outcome.Rejected = errors.AsType[change.Rejected](err)
	// Only the API tells which pods an update has replaced.
	if cluster.Update != nil && ctx.Err() == nil {
		cluster = r.observer.WithFreshAPI(ctx, cluster)
	}
	r.note(cluster)
	return folder, err
}

func (r *run) note(cluster *facts.Cluster) {
	r.cluster, r.outcome.Update = cluster, updateOf(cluster)
	r.outcome.Hosts, r.outcome.Cordoned = r.hostStates(cluster), cluster.Journal.Hosts(journal.Cordoned)
	if operation := cluster.Journal.Operation(); operation != "" {
		r.outcome.Operation, r.outcome.BackupDir = operation, filepath.Join(r.options.backupDir(), operation)
	}
}

// awaitVerified gives the cluster as long as a wait may take to pass a verification.
func (r *run) awaitVerified(ctx context.Context, judge func(*facts.Cluster) []checks.Result) (err error) {
	r.emit(diag.Event{Type: diag.Notice, Step: "verify", Message: "verifying the cluster"})
	r.patiently(ctx, "verify", func() error {
		var cluster *facts.Cluster
		if r.outcome.Verification, cluster, err = r.verify(ctx, judge); err == nil {
			err = r.outcome.Verification.Findings.Err()
		}
		if err == nil {
			r.note(cluster)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the verification failed: %w", cmp.Or(ctx.Err(), err))
	}
	return nil
}

// patiently repeats a look at the cluster until it succeeds, or for as long as a wait may take.
func (r *run) patiently(ctx context.Context, step string, look func() error) {
	const longestPause = 10 * time.Second
	deadline := time.Now().Add(r.WaitTimeout)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		err := look()
		if err == nil || time.Now().Add(pause).After(deadline) {
			return
		}
		if pause > time.Second {
			r.emit(diag.Event{Type: diag.Waiting, Step: step, Message: err.Error()})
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
	if event.Type == diag.StepFailed {
		r.failedOn = append(r.failedOn, event.Host)
	}
	if r.Events != nil {
		r.Events(event)
	}
}
