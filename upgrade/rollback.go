package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// RollbackOptions shape one run of Rollback.
type RollbackOptions struct {
	RunOptions
	// Snapshot is the file name of one of the upgrade's snapshots. If empty, it is the last one from
	// before any master changed.
	Snapshot string
	// To is the release or build that the rollback has to lead to. It is needed for any step back but the first.
	To string
	// DiscardWrites lets the restore of etcd drop what people wrote since the snapshot, as far as the plan lists it.
	DiscardWrites bool
	// Planned is the plan that was saved last, or nil. If it is an update that has not begun, what came before is not undone.
	Planned *Plan
}

// WayBack is the part of a rollback's Plan that an upgrade's does not have.
type WayBack struct {
	// Operation is the upgrade or update that is undone.
	Operation string `json:"operation"`
	// Snapshots lists the etcd snapshots that could be restored.
	Snapshots []BackupFile `json:"snapshots"`
	// Restores is the path of the snapshot to restore. It is absent if etcd is left alone.
	Restores string `json:"restores,omitempty"`
	// Loss is absent if the restore discards nothing that people wrote.
	Loss *Loss `json:"loss,omitempty"`
}

// Rollback takes the latest upgrade or update back, finished or not. With a Limit that names no master, it
// returns those workers from an upgrade and leaves etcd alone. The Outcome is never nil. An error that is a
// diag.Findings means that nothing was changed.
func (c *Client) Rollback(ctx context.Context, options RollbackOptions) (*Outcome, error) {
	r := &rollback{run: c.newRun(options.RunOptions), snapshot: options.Snapshot, to: options.To, planned: options.Planned}
	r.discardWrites = options.DiscardWrites
	c.observer.Lenient = true
	err := r.locked(ctx, "rollback", r.rollBack)
	r.noteAftermath(ctx, err)
	if r.whole && len(r.failedOn) > 0 && !slices.ContainsFunc(r.failedOn, func(name string) bool { return !r.isWorker(name) }) {
		r.outcome.Aftermath.Without = r.limitWithout(r.failedOn...)
	}
	return r.result(err)
}

type rollback struct {
	*run
	snapshot, to string
	planned      *Plan
	// whole is false for workers on their own.
	whole   bool
	restore *steps.Restore
	// unlisted is what the survey found the inventory to lack.
	unlisted checks.Unlisted

	discardWrites bool
	discard       discard
}

func (r *rollback) rollBack(ctx context.Context) error {
	s, err := r.whenIdle(ctx, r.survey)
	if err == nil && s.Partial {
		if err = r.perform(ctx, s); err == nil {
			s, err = r.surveyOnceAnswering(ctx)
		}
	}
	if err != nil {
		return err
	} else if s.cluster == nil {
		r.outcome.Complete = s.Findings.Err() == nil
		r.offerLeavingOut(s.Findings)
		return s.Findings.Err()
	}
	if err := r.perform(ctx, s); err != nil || !r.outcome.Changed {
		return err
	}
	return r.finish(ctx)
}

func (r *rollback) perform(ctx context.Context, s *survey) error {
	r.note(s.cluster)
	s.Findings = append(s.Findings, r.conclude(nil, s.unrunHooks())...)
	r.offerLeavingOut(s.Findings)
	if err := cmp.Or(s.Findings.Err(), r.unlocked.Err()); err != nil {
		r.outcome.Refused = s.Plan
		return err
	}
	if !s.Empty() && r.Confirm != nil {
		if err := r.Confirm(s.Plan); err != nil {
			return err
		}
	}
	if s.Empty() && !r.whole && len(r.returning()) == 0 {
		return nil
	}
	if err := r.saveDiscarded(ctx); err != nil {
		return err
	}
	if err := r.begin(ctx); err != nil {
		return err
	}
	r.changing = r.afterLastLook(r.recordStart(s.cluster.Journal))
	_, err := r.execute(ctx, s.job, len(s.work), r.approves(s.Plan))
	return err
}

// survey leaves the cluster out if it is refused before it is known, or has been rolled back already.
func (r *rollback) survey(ctx context.Context) (*survey, error) {
	cluster, firm, err := r.observe(ctx)
	if err != nil {
		return nil, err
	}
	s := &survey{Plan: r.newPlan()}
	r.whole = slices.ContainsFunc(r.settings.Hosts, func(h *settings.Host) bool { return h.Master && r.limited(&facts.Host{Host: h}) })
	if cluster != nil {
		firm = append(r.aboutLimited(firm), checks.NotAtLast(cluster, "okdup takes back only its own work on "+settings.To)...)
	}
	if s.Findings = r.conclude(nil, firm); len(firm) > 0 {
		return s, nil
	}
	operation, rolledBack, refusal := r.chooseOperation(cluster)
	if s.Findings = refusal; operation == "" && refusal == nil {
		s.Findings = diag.Findings{{
			Check: "rollback-snapshot", Severity: diag.Error, Message: "the masters' journal has no upgrade by okdup, and so no snapshot to go back to",
			Fix: "check the inventory; an upgrade by openshift-ansible is undone by hand, from your own backups",
		}}
	}
	if operation == "" || rolledBack {
		return s, nil
	}
	r.observer.Inspect(ctx, cluster, never)
	s.cluster, s.Cluster, s.Hosts, s.WayBack = cluster, r.identity(cluster), r.hostStates(cluster), &WayBack{Operation: operation, Snapshots: []BackupFile{}}
	if cluster.Update != nil {
		r.surveyUpdate(s)
		r.addEmptyDirs(ctx, s)
		r.tryPackages(ctx, s)
		return s, ctx.Err()
	}
	for _, snapshot := range cluster.Journal.Snapshots() {
		s.WayBack.Snapshots = append(s.WayBack.Snapshots, backupFile(snapshot.File))
	}
	var waivable diag.Findings
	if firm = slices.Concat(checks.Inspected(cluster), r.checkLimit(cluster)); len(firm) == 0 {
		waivable, firm = r.chooseSnapshot(ctx, cluster)
	}
	if len(firm) == 0 {
		waivable, firm = r.forecast(s, append(waivable, rolloutSince(cluster.Journal)...))
	}
	s.Findings = r.conclude(waivable, firm)
	r.addEmptyDirs(ctx, s)
	r.tryPackages(ctx, s)
	return s, ctx.Err()
}

func (r *rollback) forecast(s *survey, known diag.Findings) (waivable, firm diag.Findings) {
	if r.restore != nil {
		s.WayBack.Restores = r.restore.Path
		s.WayBack.Loss = r.discard.shown
	}
	s.job = r.job(s.cluster, r.limited)
	s.job.Procedure, s.job.WithoutAPI, s.job.Options.Restore = steps.To39, true, r.restore
	for _, h := range s.cluster.Nodes() {
		if !r.limited(h) && !h.Untouched() {
			s.job.Options.LeftOut = append(s.job.Options.LeftOut, h.Kubelet.NodeName)
		}
	}
	known = append(known, r.judgeUnlisted(s.cluster)...)
	s.job.Options.LeftOut = append(s.job.Options.LeftOut, r.unlisted.Cordon...)
	in := r.checkInput(s.cluster, r.limited)
	waivable, firm = checks.BeforeRollback(in, r.restore)
	work, faults := s.job.Forecast(s.cluster)
	s.work, s.Steps = work, r.group(work, s.cluster, s.job)
	if len(work) > 0 && len(s.cluster.HealthyMembers()) > 0 {
		waivable = append(waivable, checks.Backups(in, r.store(), never)...)
	}
	return append(known, waivable...), append(firm, faults...)
}

// judgeUnlisted looks for the hosts that only the API or the journal knows.
func (r *rollback) judgeUnlisted(cluster *facts.Cluster) diag.Findings {
	if !r.whole {
		return nil
	}
	r.unlisted = checks.FindUnlisted(cluster)
	return r.unlisted.Judge(cluster)
}

func (r *rollback) checkLimit(cluster *facts.Cluster) diag.Findings {
	finding := diag.Finding{Check: "order", Severity: diag.Error}
	begun := cluster.Journal.Rollback()
	switch {
	case r.whole && slices.ContainsFunc(r.settings.Hosts, func(h *settings.Host) bool { return (h.Master || h.Etcd) && !r.limited(&facts.Host{Host: h}) }):
		finding.Message, finding.Fix = "--limit names only a part of the control plane, which can only go back as one", "name every master and etcd member, or only workers"
	case r.whole && begun == nil && len(r.accidentalMasters()) > 0:
		finding.Message = "--limit takes in the masters without naming them (" + strings.Join(r.accidentalMasters(), ", ") + "), and the masters go back by restoring etcd"
		finding.Fix = "for the workers alone, exclude the masters, as in --limit 'nodes:!masters'; for the whole cluster, leave --limit out"
	case !r.whole && !slices.ContainsFunc(cluster.Nodes(), r.limited):
		finding.Message, finding.Fix = "--limit names no node", "name a worker, or leave --limit out"
	case !r.whole && begun != nil:
		finding.Message, finding.Fix = "a rollback of the whole cluster is under way", "finish it without --limit, or leave hosts out with --limit 'all:!HOST'"
	case !r.whole && r.snapshot != "":
		finding.Message, finding.Fix = "a worker goes back without etcd, so --snapshot would have no effect", "leave out one of --limit and --snapshot"
	default:
		return nil
	}
	return diag.Findings{finding}
}

// returning lists the chosen workers whose own rollback has begun.
func (r *rollback) returning() []string {
	return slices.DeleteFunc(r.cluster.Journal.Hosts(journal.ReturnBegun), func(name string) bool { return !r.limit[name] })
}

// recordStart keeps apply away from the first change until the rollback is finished.
func (r *rollback) recordStart(log *journal.Journal) func(context.Context, string) error {
	var recording sync.Mutex
	return func(ctx context.Context, host string) error {
		recording.Lock()
		defer recording.Unlock()
		switch begun := log.Rollback(); {
		case !r.whole && !log.Has(journal.ReturnBegun, "", host):
			return log.Record(ctx, journal.Entry{Event: journal.ReturnBegun, Host: host})
		case r.whole && r.restore == nil && begun == nil:
			return log.Record(ctx, journal.Entry{Event: journal.RollbackBegun})
		case r.whole && r.restore != nil && (begun == nil || begun.Backup == nil || begun.Backup.Path != r.restore.Path):
			return log.Record(ctx, journal.Entry{Event: journal.RollbackBegun, Backup: &r.restore.Backup})
		}
		return nil
	}
}

func (r *rollback) finish(ctx context.Context) error {
	log := r.cluster.Journal
	err := r.awaitVerified(ctx, func(cluster *facts.Cluster) []checks.Result {
		cluster.Inspections = r.cluster.Inspections
		if r.cluster.Update != nil {
			return r.judgeReturned(cluster)
		}
		return checks.AfterRollback(r.checkInput(cluster, r.limited), r.whole)
	})
	if err != nil {
		return err
	}
	r.cluster.Journal = log
	var entries []journal.Entry
	leftOut := slices.ContainsFunc(r.settings.Hosts, func(h *settings.Host) bool {
		return h.Node && !r.limited(&facts.Host{Host: h}) && !steps.Restarted(log, h.Name)
	})
	if r.cluster.Update != nil {
		leftOut = r.leavesOut()
	}
	if r.whole {
		// The snapshot may have brought back a Node that the API did not have, or could not be asked for.
		unlisted := slices.Concat(r.unlisted.Nodes, checks.FindUnlisted(r.cluster).Nodes)
		r.outcome.Aftermath.Unlisted = slices.Compact(slices.Sorted(slices.Values(unlisted)))
		leftOut = leftOut || len(unlisted) > 0
	}
	if r.whole && !leftOut {
		entries = []journal.Entry{{Event: journal.RolledBack}}
	} else if !r.whole {
		for _, name := range r.returning() {
			entries = append(entries, journal.Entry{Event: journal.Returned, Host: name})
		}
	}
	for _, entry := range entries {
		if err := log.Record(ctx, entry); err != nil {
			return fmt.Errorf("the hosts are back, but: %w", err)
		}
	}
	r.note(r.cluster)
	r.outcome.Complete = r.whole && !leftOut
	r.emit(diag.Event{Type: diag.RunFinished, Message: r.outcome.Operation})
	return nil
}
