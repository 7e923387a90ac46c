package upgrade

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

const planAfresh = "run 'okdup apply' to follow the saved plan with its own flags; or plan again, and read what is new; or add --replan to set it aside"

// firstSurvey has the saved plan approve the run, if that is unfinished and for this cluster.
func (r *applying) firstSurvey(ctx context.Context) (*survey, error) {
	look := func(ctx context.Context) (*survey, error) { return r.survey(ctx, r.phase) }
	s, err := r.whenIdle(ctx, look)
	if err != nil || r.approved != nil || !r.savedStands(s) {
		return s, err
	}
	asked := r.options
	r.options.Limit = cmp.Or(asked.Limit, r.saved.Request.Limit)
	r.options.MaxUnavailable = cmp.Or(asked.MaxUnavailable, r.saved.Request.MaxUnavailable)
	r.options.To = cmp.Or(asked.To, r.saved.Request.To)
	if r.options.Limit != asked.Limit || r.options.MaxUnavailable != asked.MaxUnavailable || r.options.To != asked.To {
		narrow, err := r.surveyAgain(ctx, look)
		if err != nil {
			return nil, err
		}
		// The plan's work was done by runs that this machine does not know of.
		if narrow.cluster != nil && !narrow.Partial && narrow.Findings.Err() == nil && asked.Limit == "" && !r.chosenWorkLeft(narrow.cluster) {
			r.options = asked
			return r.surveyAgain(ctx, look)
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

// surveyAgain follows a change of the options.
func (r *applying) surveyAgain(ctx context.Context, look func(context.Context) (*survey, error)) (*survey, error) {
	settings, err := r.readSettings(r.settings.Release)
	if err != nil {
		return nil, err
	}
	r.observer.Settings = settings
	return r.whenIdle(ctx, look)
}

// savedStands reports whether the saved plan is for the surveyed cluster, and not known to be finished.
func (r *applying) savedStands(s *survey) bool {
	plan := r.saved
	switch {
	case plan == nil || plan.Empty():
		return false
	case plan.Cluster.CA != s.Cluster.CA || plan.Cluster.Lab != s.Cluster.Lab:
		return false
	case s.cluster == nil:
		return true
	case plan.Partial && !s.Partial:
		return false
	}
	// A plan's time is cut to the second.
	made := plan.Created.Add(time.Second)
	return !slices.ContainsFunc(s.cluster.Journal.History(), func(span journal.Span) bool { return span.Ended.After(made) })
}

// approvedDone reports whether a run that ended well has left nothing of its plan to do.
func (r *applying) approvedDone() bool {
	switch {
	case r.approved == nil || r.outcome.Paused != "":
		return false
	case r.outcome.Complete:
		return true
	case r.options.Limit != r.approved.Request.Limit:
		return false
	}
	return r.phase == "" || !r.chosenWorkLeft(r.cluster)
}
