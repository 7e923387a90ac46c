package upgrade

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/target"
)

const planAfresh = "run 'okdup apply' to follow the saved plan with its own flags; or plan again, and read what is new; or add --replan to set it aside"

// firstSurvey has the saved plan approve the run, if that is unfinished and for this cluster.
func (r *run) firstSurvey(ctx context.Context) (*survey, error) {
	s, err := r.surveyWhenIdle(ctx)
	if err != nil || r.approved != nil || !r.savedStands(s) {
		return s, err
	}
	asked, narrowed := r.config, r.options
	narrowed.Limit = cmp.Or(narrowed.Limit, r.saved.Request.Limit)
	narrowed.MaxUnavailable = cmp.Or(narrowed.MaxUnavailable, r.saved.Request.MaxUnavailable)
	narrowed.To = cmp.Or(narrowed.To, r.saved.Request.To)
	if was := asked.options; narrowed.Limit != was.Limit || narrowed.MaxUnavailable != was.MaxUnavailable || narrowed.To != was.To {
		read, err := r.read(narrowed, r.settings.Release)
		if err != nil {
			return nil, err
		}
		r.config = read
		narrow, err := r.surveyWhenIdle(ctx)
		if err != nil {
			return nil, err
		}
		// The plan's work was done by runs that this machine does not know of.
		if narrow.view != nil && !narrow.Partial && narrow.Findings.Err() == nil && was.Limit == "" && !chosenWorkLeft(narrow.op, narrow.view) {
			r.config = asked
			return s, nil
		}
		s = narrow
	}
	r.approved = r.saved
	message := "following the saved plan of " + r.saved.Created.Format(time.RFC3339)
	if r.options.Limit != "" {
		message += ", with --limit " + r.options.Limit
	}
	r.emit(diag.Event{Type: diag.Notice, Message: message})
	return s, nil
}

// savedStands reports whether the saved plan is for the surveyed cluster, and not known to be finished.
func (r *run) savedStands(s *survey) bool {
	plan := r.saved
	switch {
	case plan == nil || plan.Empty():
		return false
	case plan.Cluster.CA != s.Cluster.CA || plan.Cluster.Lab != s.Cluster.Lab:
		return false
	case s.view == nil:
		return true
	case plan.Partial && !s.Partial:
		return false
	}
	// Its --to must not repeat what somebody has taken back since.
	undone := func(span journal.Span) bool { return span.RolledBack && span.Ended.After(plan.Created) }
	if plan.Request.To != "" && slices.ContainsFunc(s.view.Journal.History(), undone) {
		return false
	}
	// A plan's time is cut to the second.
	made := plan.Created.Add(time.Second)
	return !slices.ContainsFunc(s.view.Journal.History().Standing(), func(span journal.Span) bool {
		last := plan.Then == nil || span.Release() == release.Of(plan.Then.Release)
		return last && span.Ended.After(made)
	})
}

// approvedDone reports whether a run that ended well has left nothing of its plan to do.
func (r *run) approvedDone() bool {
	switch {
	case r.approved == nil || r.outcome.Paused != "":
		return false
	case r.last != nil && r.last.Then != nil:
		return false
	case r.outcome.Complete:
		return true
	case r.options.Limit != r.approved.Request.Limit:
		return false
	}
	return r.cmd.phase == "" || !chosenWorkLeft(r.last.op, r.view)
}

// chosenWorkLeft looks past a run's phase.
func chosenWorkLeft(op *operation.Operation, v *target.View) bool {
	work, faults := op.Job(v, op.Chosen).Forecast(v)
	return len(work)+len(faults) > 0
}
