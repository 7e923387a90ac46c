package upgrade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/engine"
)

// approval is the changes that a plan holds, by step and host.
type approval map[turn][]Change

type turn struct{ phase, step, host string }

func approvalOf(plan *Plan) approval {
	held := approval{}
	for _, step := range plan.Steps {
		for _, work := range step.Work {
			if len(work.Hosts) == 0 {
				held[turn{step.Phase, step.Name, ""}] = work.Changes
			}
			for _, host := range work.Hosts {
				held[turn{step.Phase, step.Name, host}] = work.Changes
			}
		}
	}
	return held
}

// unapproved names the changes that the plan does not hold. Less than was planned is always
// covered, and a wait or a backup needs no approval.
func (s *session) unapproved(held approval, work engine.Work) []string {
	if work.Step.Guard {
		return nil
	}
	planned := held[turn{string(work.Stage.Phase), work.Step.Name, work.Host}]
	var missing []string
	for _, wanted := range s.show(work.Changes) {
		found, edits := false, slices.Clone(wanted.Edits)
		for _, p := range planned {
			if p.Action == wanted.Action && p.Target == wanted.Target {
				found, edits = true, slices.DeleteFunc(edits, func(edit string) bool { return slices.Contains(p.Edits, edit) })
			}
		}
		switch name := wanted.Action + " " + wanted.Target; {
		case wanted.Action == change.ActionWait:
		case len(edits) > 0:
			missing = append(missing, name+" ("+strings.Join(edits, "; ")+")")
		case !found:
			missing = append(missing, name)
		}
	}
	return missing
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

// binding is the plan that a survey's work is held to, or nil if the survey is a plan of its own.
func (r *run) binding(s *survey) *Plan {
	if r.approved == nil && r.confirmed != nil && r.confirmed.follows(s) {
		return r.confirmed
	}
	return r.approved
}

// review returns the findings that forbid the surveyed work.
func (r *run) review(s *survey) error {
	approved := r.binding(s)
	if approved == nil {
		return s.Findings.Err()
	}
	if was, is := approved.Cluster, s.Cluster; is.CA != "" && is.CA != was.CA {
		return diag.Findings{{
			Check: "plan-cluster", Severity: diag.Error, Fix: "plan again for this cluster",
			Message: fmt.Sprintf("the plan was made for another cluster: %s with the CA %.19s, where the inventory leads to %s with %.19s", was.URL, was.CA, is.URL, is.CA),
		}}
	}
	findings, held := slices.Concat(s.Findings, s.bindEmptyDirs(approved, r.options.DeleteEmptyDirData)), approvalOf(approved)
	fix := "plan again, and read what is new"
	if approved == r.saved {
		fix = planAfresh
	}
	stale := diag.Finding{Check: "plan-stale", Severity: diag.Error, Fix: fix}
	if s.Then != nil && approved.Then == nil {
		stale.Message = "the run would go on to " + s.Then.Release + ", which the plan does not hold"
		findings = append(findings, stale)
	}
	if approved.follows(s) && s.view != nil {
		if news := unapprovedAhead(approved, s); len(news) > 0 {
			stale.Message = fmt.Sprintf("the upgrade to %s would now do what the plan does not hold:\n%s", s.Release, strings.Join(news, "\n"))
			findings = append(findings, stale)
		}
		return findings.Err()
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
