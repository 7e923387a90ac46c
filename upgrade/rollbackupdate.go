package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

const undoRollout = "to undo that change, put the inventory back as it was, and plan and apply"

// rolloutSince warns an operator who may have meant to undo a rollout.
func rolloutSince(log *journal.Journal) diag.Findings {
	if log.Latest(journal.Upgrade, journal.Update) == log.Operation() {
		return nil
	}
	return diag.Findings{{
		Check: "rollback-target", Severity: diag.Warning, Fix: undoRollout,
		Message: "this undoes the upgrade from " + settings.From + ", and not just the later change of the node groups",
	}}
}

func refuseRollback(message, fix string) diag.Findings {
	return diag.Findings{{Check: "rollback-target", Severity: diag.Error, Message: message, Fix: fix}}
}

// chooseOperation opens the upgrade or update that is to be undone. Without --to that is the latest,
// even if it is rolled back already: running a rollback again must never go one step further.
func (r *rollback) chooseOperation(cluster *facts.Cluster) (id string, rolledBack bool, refusal diag.Findings) {
	log, all := cluster.Journal, cluster.Journal.Advances()
	if len(all) == 0 {
		return "", false, nil
	}
	chosen := all[len(all)-1]
	// A second step back that was begun is finished without being named again.
	if i := slices.IndexFunc(all, func(a journal.Advance) bool { return a.ID == log.Operation() }); i >= 0 && len(checks.UnfinishedRollback(cluster)) > 0 {
		chosen = all[i]
	}
	if r.to != "" {
		if i := slices.IndexFunc(all, func(a journal.Advance) bool { return !a.RolledBack }); i >= 0 && (!chosen.RolledBack || !r.leadsTo(chosen)) {
			standing := slices.DeleteFunc(slices.Clone(all), func(a journal.Advance) bool { return a.RolledBack })
			chosen = standing[len(standing)-1]
		}
		if !r.leadsTo(chosen) {
			return "", false, refuseRollback(fmt.Sprintf("the step back from here, which undoes %s, leads to %s and not to %s", chosen.ID, origin(chosen), r.to),
				"go back one step at a time, with --to "+origin(chosen))
		}
	}
	open, kind := log.Operation(), log.Kind()
	underWay := open == chosen.ID && r.resumes(log)
	later := log.After(chosen.ID)
	log.Reopen(chosen.ID)
	// A rollback that did not know of a host has been recorded as finished without it.
	finished := chosen.RolledBack && open != chosen.ID && !slices.ContainsFunc(steps.LeftBehind(cluster), r.limited)
	upgraded := slices.ContainsFunc(all, func(a journal.Advance) bool { return a.Kind == journal.Upgrade && !a.RolledBack })
	switch {
	case finished && !r.whole && r.to == "" && upgraded && chosen.Kind == journal.ZStream:
		return "", false, refuseRollback("the latest update, "+chosen.ID+", is rolled back already, and only the upgrade can be undone for a worker alone",
			"to take the worker back to "+settings.From+", add --to "+settings.From)
	case finished:
		return chosen.ID, true, nil
	case kind == journal.Update && (chosen.Kind == journal.ZStream || !r.whole):
		return "", false, refuseRollback("a change of the node groups was begun and is not finished", "finish it first: okdup apply; "+undoRollout)
	case kind == journal.Update && r.to == "":
		return "", false, refuseRollback("a change of the node groups is not finished, and a rollback would not undo that but the upgrade, and take the cluster to "+settings.From,
			undoRollout+". To go back all the same, add --to "+settings.From)
	case len(later) > 0 && r.to == "" && !underWay:
		return "", false, pastLatest(chosen, later[len(later)-1])
	case open == "" && r.to == "" && !chosen.RolledBack && (cluster.Update != nil || r.planned != nil && r.planned.Cluster.CA == r.identity(cluster).CA && !begun(r.planned, all)):
		return "", false, refuseRollback(
			fmt.Sprintf("the update that is planned or pinned has not begun, so a rollback would undo %s and take the cluster to %s", chosen.ID, origin(chosen)),
			"none, if you meant that update: it has changed nothing. To go back all the same, add --to "+origin(chosen))
	}
	if cluster.Update = facts.OpenUpdate(log); cluster.Update != nil {
		cluster.Update.Back = true
	}
	return chosen.ID, false, nil
}

// resumes reports whether the run only goes on with a rollback of the open operation.
func (r *rollback) resumes(log *journal.Journal) bool {
	if log.Rollback() != nil {
		return true
	}
	for name := range r.limit {
		if !log.Has(journal.ReturnBegun, "", name) {
			return false
		}
	}
	return !r.whole
}

func pastLatest(chosen journal.Advance, latest journal.Span) diag.Findings {
	message := fmt.Sprintf("a rollback would not undo the latest operation, %s, but the earlier %s, and lead to %s", latest.ID, chosen.ID, origin(chosen))
	if latest.Kind() != journal.Update {
		return refuseRollback(message, "if you mean that, add --to "+origin(chosen))
	}
	return refuseRollback("the node groups were changed since: "+message, undoRollout+". To go back all the same, add --to "+origin(chosen))
}

// begun reports whether a plan is of no update, or of the latest.
func begun(plan *Plan, all []journal.Advance) bool {
	latest := all[len(all)-1]
	return plan.Update == nil || latest.Kind == journal.ZStream && settings.CompareBuilds(latest.To, plan.Update.To) >= 0
}

// origin is the build, or for the upgrade the release, that undoing an operation leads to.
func origin(a journal.Advance) string {
	if a.Kind == journal.Upgrade {
		return settings.From
	}
	return a.From
}

func (r *rollback) leadsTo(a journal.Advance) bool {
	to := strings.TrimPrefix(r.to, "v")
	return strings.Contains(to, ".") && settings.CompareBuilds(origin(a), to) == 0
}

// surveyUpdate plans the way back to the previous build. etcd keeps its data: every build of 3.10 reads the same.
func (r *rollback) surveyUpdate(s *survey) {
	cluster := s.cluster
	s.Update, s.Partial = updateOf(cluster), cluster.API == nil
	firm := checks.Inspected(cluster)
	if r.snapshot != "" {
		firm = append(firm, refuseRollback("an update is taken back without restoring etcd, so --snapshot would have no effect", "leave it out")...)
	}
	if slices.ContainsFunc(cluster.Masters(), func(h *facts.Host) bool { return !r.limited(h) }) {
		firm = append(firm, diag.Finding{
			Check: "order", Severity: diag.Error, Message: "an update is taken back as a whole, since the nodes share their DaemonSets",
			Fix: "leave --limit out, or leave out only workers, with --limit 'all:!HOST'",
		})
	}
	var waivable, faults diag.Findings
	if len(firm) == 0 {
		s.job = r.job(cluster, r.limited)
		in := r.checkInput(cluster, r.limited)
		waivable, firm = checks.BeforeReturn(in)
		waivable = append(waivable, r.judgeUnlisted(cluster)...)
		s.work, faults = s.job.Forecast(cluster)
		if s.Steps = r.group(s.work, cluster, s.job); len(s.work) > 0 && len(cluster.HealthyMembers()) > 0 {
			waivable = append(waivable, checks.Backups(in, r.store(), never)...)
		}
	}
	s.Findings = r.conclude(waivable, append(firm, faults...))
}

// surveyOnceAnswering follows the part of a rollback that brings an API back.
func (r *rollback) surveyOnceAnswering(ctx context.Context) (s *survey, err error) {
	r.patiently(ctx, "", func() error {
		if s, err = r.survey(ctx); err == nil && s.Partial {
			err = fmt.Errorf("no master's API answers: %w", s.cluster.APIErr)
		}
		return err
	})
	return s, err
}

func (r *rollback) judgeReturned(cluster *facts.Cluster) []checks.Result {
	cluster.Update = r.cluster.Update
	return checks.After(r.checkInput(cluster, r.limited))
}

// leavesOut reports whether a node that the run does not reach may still have the newer build.
func (r *rollback) leavesOut() bool {
	return slices.ContainsFunc(r.settings.Hosts, func(wanted *settings.Host) bool {
		if !wanted.Node || r.limited(&facts.Host{Host: wanted}) {
			return false
		}
		i := slices.IndexFunc(r.cluster.Hosts, func(h *facts.Host) bool { return h.Host == wanted })
		return i < 0 || steps.Returns(r.cluster, r.cluster.Hosts[i])
	})
}
