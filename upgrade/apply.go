package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// DefaultHostTime is what a host is expected to take unless ApplyOptions says otherwise.
const DefaultHostTime = 10 * time.Minute

// ApplyOptions shape one run of Apply.
type ApplyOptions struct {
	RunOptions
	// Phase is one of Phases, or empty for all.
	Phase string
	// StopBy, unless it is zero, is when the run should have ended. It starts no host that it cannot
	// expect to finish by then, going by HostTime until it has timed one.
	StopBy   time.Time
	HostTime time.Duration
	// Saved is the plan that was saved last, or nil. A run without an approved plan follows it, if it is for
	// the same cluster and is not finished.
	Saved *Plan
}

// Apply makes the changes that are left, provided that the approved plan holds them. With a nil plan
// it plans afresh, and Confirm approves. The Outcome is never nil. An error that is a diag.Findings
// means that nothing was changed.
func (c *Client) Apply(ctx context.Context, approved *Plan, options ApplyOptions) (*Outcome, error) {
	r := &applying{run: c.newRun(options.RunOptions), phase: steps.Phase(options.Phase), approved: approved, saved: options.Saved}
	r.deadline = engine.Deadline{At: options.StopBy, HostTime: cmp.Or(options.HostTime, DefaultHostTime)}
	if options.Phase != "" && !slices.Contains(Phases(), options.Phase) {
		return r.outcome, fmt.Errorf("upgrade: there is no phase %q", options.Phase)
	}
	if err := r.sameLab(); err != nil {
		return r.outcome, err
	}
	err := r.locked(ctx, "apply", r.apply)
	r.outcome.PlanDone = err == nil && r.outcome.Changed && r.approvedDone()
	r.noteAftermath(ctx, err)
	return r.result(err)
}

type applying struct {
	*run
	phase steps.Phase
	// approved is nil when the run plans for itself.
	approved *Plan
	saved    *Plan
	// converts is set once the run has work beyond preparing.
	converts bool
}

func (r *applying) apply(ctx context.Context) error {
	s, err := r.firstSurvey(ctx)
	if err != nil {
		return err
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

// surveyOnceSettled gives a cluster whose API has just come back time to pass the checks.
func (r *applying) surveyOnceSettled(ctx context.Context) (s *survey, err error) {
	r.patiently(ctx, "", func() error {
		if s, err = r.survey(ctx, r.phase); err == nil && s.Partial {
			err = errors.New("no master's API answers")
		} else if err == nil {
			err = s.Findings.Err()
		}
		return err
	})
	return s, err
}

// perform makes the changes of one survey, if they may be made.
func (r *applying) perform(ctx context.Context, s *survey) error {
	if err := r.review(s); err != nil {
		return err
	}
	r.note(s.cluster)
	if r.outcome.Rollout = s.Rollout; s.Empty() {
		r.tellUnheeded(s.Findings)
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
	_, err := r.execute(ctx, s.job, len(s.work), r.approves(cmp.Or(r.approved, s.Plan)))
	if errors.Is(err, engine.ErrOutOfTime) {
		r.outcome.Paused = r.secrets.Redact(err.Error())
		r.emit(diag.Event{Type: diag.RunPaused, Message: r.outcome.Paused})
		return nil
	}
	return err
}

// finish verifies what should be converted by now, and closes the operation once that is everything.
func (r *applying) finish(ctx context.Context) error {
	whole := len(r.cluster.Hosts) == len(r.settings.Hosts) && len(r.cluster.Left()) == 0
	unverified := whole && r.cluster.Journal.Operation() != ""
	if !r.outcome.Changed && !unverified {
		r.outcome.Complete = whole
		return nil
	}
	if r.outcome.Paused == "" && (r.converts || unverified) {
		if err := r.awaitVerified(ctx, r.judgeConverted); err != nil {
			return err
		}
		if whole {
			if err := r.awaitApplications(ctx); err != nil {
				return err
			}
		}
	}
	if whole && r.outcome.Paused == "" && !r.workLeft() {
		if err := r.begin(ctx); err != nil {
			return err
		}
		closing := journal.Entry{Event: journal.Closed}
		if r.cluster.Advancing() {
			closing.To = cmp.Or(r.cluster.Journal.Opening().To, settings.To)
		}
		if closing.To == settings.To {
			closing.To = settings.VersionOf(r.cluster.OldestBuild())
		}
		if err := r.cluster.Journal.Record(ctx, closing); err != nil {
			return err
		}
		if r.outcome.Complete = true; !r.outcome.Rollout && r.outcome.Update == nil {
			r.outcome.Renewal = checks.Renewal(r.cluster)
		}
	}
	r.emit(diag.Event{Type: diag.RunFinished, Message: r.outcome.Operation})
	return nil
}

func (r *applying) judgeConverted(cluster *facts.Cluster) []checks.Result {
	chosen := r.chosen(cluster)
	results := checks.After(r.checkInput(cluster, func(h *facts.Host) bool {
		return cluster.NodeDone(h) || chosen(h) && r.phase != steps.ControlPlane
	}))
	// Only an update mends mixed builds, and that has to wait until the rollout has ended.
	return slices.DeleteFunc(results, func(result checks.Result) bool { return r.outcome.Rollout && result.Name == checks.Build })
}

// workLeft looks past this run's phase and limit.
func (r *applying) workLeft() bool {
	job := r.job(r.cluster, func(*facts.Host) bool { return true })
	work, _ := job.Forecast(r.cluster) // what cannot be worked out has stopped the run before
	return len(work) > 0
}

// chosenWorkLeft looks past this run's phase.
func (r *applying) chosenWorkLeft(cluster *facts.Cluster) bool {
	work, faults := r.job(cluster, r.chosen(cluster)).Forecast(cluster)
	return len(work)+len(faults) > 0
}

// sameLab is decided before any connection is made.
func (r *applying) sameLab() error {
	if r.approved == nil || r.approved.Cluster.Lab == r.identity(nil).Lab {
		return nil
	}
	finding := diag.Finding{Check: "plan-cluster", Severity: diag.Error, Message: "the plan was made for another lab", Fix: "plan again, with the same --lab as you apply with"}
	if r.approved.Cluster.Lab == "" {
		finding.Message = "the plan was made for a real cluster, not for a lab"
	} else if r.options.Lab == nil {
		finding.Message, finding.Fix = "the plan was made for a lab, and cannot be applied to anything else", "name that lab with --lab DIR, or plan again without one"
	}
	return diag.Findings{finding}
}

// review returns the findings that forbid the surveyed work.
func (r *applying) review(s *survey) error {
	if r.approved == nil {
		return s.Findings.Err()
	}
	if was, is := r.approved.Cluster, s.Cluster; is.CA != "" && is.CA != was.CA {
		return diag.Findings{{
			Check: "plan-cluster", Severity: diag.Error, Fix: "plan again for this cluster",
			Message: fmt.Sprintf("the plan was made for another cluster: %s with the CA %.19s, where the inventory leads to %s with %.19s", was.URL, was.CA, is.URL, is.CA),
		}}
	}
	findings, held := slices.Concat(s.Findings, s.bindEmptyDirs(r.approved, r.options.DeleteEmptyDirData)), approvalOf(r.approved)
	fix := "plan again, and read what is new"
	if r.approved == r.saved {
		fix = planAfresh
	}
	for _, work := range s.work {
		if missing := r.unapproved(held, work); len(missing) > 0 {
			findings = append(findings, diag.Finding{
				Check: "plan-stale", Severity: diag.Error, Host: work.Host, Fix: fix,
				Message: fmt.Sprintf("the step %s would now do what the plan does not hold:\n%s", work.Step.Name, strings.Join(missing, "\n")),
			})
		}
	}
	return findings.Err()
}
