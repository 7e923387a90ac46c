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
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// DefaultWaitTimeout is how long one wait may take unless ApplyOptions says otherwise.
const DefaultWaitTimeout = 10 * time.Minute

// ApplyOptions shape one run.
type ApplyOptions struct {
	// Phase is one of Phases, or empty for all.
	Phase string
	// BackupDir gets a folder for each operation. It must not be empty.
	BackupDir   string
	WaitTimeout time.Duration
	// Confirm is shown what is left to do, before anything changes. Its error ends the run. It may be nil.
	Confirm func(left *Plan) error
	// Events is called for one event at a time. It may be nil.
	Events func(diag.Event)
}

// Outcome is where a run left the cluster, whether or not it succeeded.
type Outcome struct {
	// Changed is false if the run found nothing to do, or stopped before its first change.
	Changed bool
	// Operation is the id that the journal, the backups and each host's kept originals go by.
	Operation string
	BackupDir string
	Hosts     []Host
	// Cordoned lists the nodes that okdup has cordoned and not yet uncordoned.
	Cordoned []string
	// Verification is nil unless the control plane is at 3.10.
	Verification *Verification
	// Complete is true once every host is upgraded and verified.
	Complete bool
}

// Apply makes the changes that are left, provided that the approved plan holds them. With a nil plan
// it plans afresh, and Confirm approves. The Outcome is never nil. An error that is a diag.Findings
// means that nothing was changed.
func (c *Client) Apply(ctx context.Context, approved *Plan, options ApplyOptions) (*Outcome, error) {
	options.WaitTimeout = cmp.Or(options.WaitTimeout, DefaultWaitTimeout)
	r := &run{Client: c, ApplyOptions: options, approved: approved, outcome: &Outcome{}}
	if options.Phase != "" && !slices.Contains(Phases(), options.Phase) || options.BackupDir == "" {
		return r.outcome, errors.New("upgrade: ApplyOptions need a BackupDir, and a Phase that exists")
	}
	err := r.apply(ctx)
	if err == nil {
		return r.outcome, nil
	}
	if _, refused := errors.AsType[diag.Findings](err); refused && !r.outcome.Changed {
		return r.outcome, err
	}
	failure := &runError{text: c.secrets.Redact(err.Error()), cause: err}
	if r.outcome.Changed {
		r.emit(diag.Event{Type: diag.RunFailed, Message: failure.text})
	}
	return r.outcome, failure
}

// runError is a failure with its secrets hidden. It never passes for a refusal.
type runError struct {
	text  string
	cause error
}

func (e *runError) Error() string        { return e.text }
func (e *runError) Is(target error) bool { return errors.Is(e.cause, target) }

func (r *run) apply(ctx context.Context) error {
	if err := r.sameLab(); err != nil {
		return err
	}
	s, err := r.survey(ctx, steps.Phase(r.Phase))
	if err != nil {
		return err
	}
	if err := r.perform(ctx, s); err != nil {
		return err
	}
	if s.Partial {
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
func (r *run) surveyOnceSettled(ctx context.Context) (s *survey, err error) {
	r.patiently(ctx, func() error {
		if s, err = r.survey(ctx, steps.Phase(r.Phase)); err == nil && s.Partial {
			err = errors.New("no master's API answers")
		} else if err == nil {
			err = s.Findings.Err()
		}
		return err
	})
	return s, err
}

// sameLab is decided before any connection is made.
func (r *run) sameLab() error {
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
func (r *run) review(s *survey) error {
	if r.approved == nil {
		return s.Findings.Err()
	}
	if was, is := r.approved.Cluster, s.Cluster; is.CA != "" && is.CA != was.CA {
		return diag.Findings{{
			Check: "plan-cluster", Severity: diag.Error, Fix: "plan again for this cluster",
			Message: fmt.Sprintf("the plan was made for another cluster: %s with the CA %.19s, where the inventory leads to %s with %.19s", was.URL, was.CA, is.URL, is.CA),
		}}
	}
	findings, held := slices.Clone(s.Findings), approvalOf(r.approved)
	for _, work := range s.work {
		if missing := r.unapproved(held, work); len(missing) > 0 {
			findings = append(findings, diag.Finding{
				Check: "plan-stale", Severity: diag.Error, Host: work.Host, Fix: "plan again, and read what is new",
				Message: fmt.Sprintf("the step %s would now do what the plan does not hold:\n%s", work.Step.Name, strings.Join(missing, "\n")),
			})
		}
	}
	return findings.Err()
}
