// Package engine walks a procedure: to say what it would change, and to change it.
package engine

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Job is a procedure, and the part of it that one run may do.
type Job struct {
	Procedure []steps.Stage
	Options   steps.Options
	// Chosen picks the hosts. The control plane is changed only if it picks every master.
	Chosen func(*facts.Host) bool
	// Phase is empty for all of them.
	Phase steps.Phase
	Rules
}

// Rules are the ways in which walking one procedure differs from walking another.
type Rules struct {
	// WithoutAPI is set if the procedure can start while no master answers.
	WithoutAPI bool
	// StopsAtFirstFailure is set if the procedure tolerates no failed node, whatever the inventory allows.
	StopsAtFirstFailure bool
	// UnbrokenControlPlane is set if that phase has no safe place to stop. Once a master has changed, it goes on past the deadline.
	UnbrokenControlPlane bool
	// LeftStopped, unless it is nil, picks the hosts that an earlier run stopped in one stage, to start them in another.
	LeftStopped func(journal.State, *facts.Host) bool
}

// ImpactOf adds up a forecast.
func ImpactOf(v *target.View, forecast []Work) (impact change.Impact) {
	hosts := map[string]*facts.Host{}
	for _, h := range v.Hosts {
		hosts[h.Name] = h
	}
	for _, work := range forecast {
		for _, c := range work.Data {
			impact.Add(hosts[work.Host], c, work.Step.Guard)
		}
	}
	return impact
}

// Work is what one step would change on one host, or on the cluster if Host is empty.
type Work struct {
	Stage steps.Stage
	// Position is the stage's index in the procedure. Only a forecast has it.
	Position int
	Step     steps.Step
	Host     string
	Changes  []change.Description
	// Data holds the changes that Changes describes. Only a forecast has it.
	Data []change.Change
}

// Forecast lists the job's work in order, as the facts stand. While no master answers it holds
// only the backups and the end of the turns that were interrupted.
func (j Job) Forecast(c *target.View) ([]Work, diag.Findings) {
	var all []Work
	var findings diag.Findings
	for position, stage := range j.Procedure {
		turns := j.turns(stage, c)
		for _, step := range stage.Steps {
			var known workCache
			for i, planned := range j.planStep(stage, step, c, turns) {
				host := steps.NameOf(turns[i])
				if planned.err != nil {
					findings = append(findings, diag.Finding{
						Check: "step", Severity: diag.Error, Host: host,
						Message: fmt.Sprintf("the step %s cannot be worked out: %v", step.Name, planned.err),
						Fix:     "correct the file or the setting that it names",
					})
				} else if len(planned.changes) > 0 {
					work := Work{Stage: stage, Position: position, Step: step, Host: host, Changes: describe(planned.changes), Data: planned.changes}
					all = append(all, known.intern(work))
				}
			}
		}
	}
	if !slices.ContainsFunc(all, func(w Work) bool { return !w.Step.Guard }) {
		return nil, findings
	}
	return all, findings
}

// turns lists the hosts that go through a stage, with a nil host for the cluster. An interrupted
// turn comes first, since its host may be out of service.
func (j Job) turns(stage steps.Stage, c *target.View) []*facts.Host {
	if j.Phase != "" && stage.Phase != j.Phase && !stage.Guards() {
		return nil
	}
	if stage.Phase == steps.ControlPlane && !j.changesControlPlane(c) {
		return nil
	}
	if stage.NeedsAPI && c.API == nil {
		return nil
	}
	hosts := []*facts.Host{nil}
	if stage.On != nil {
		hosts = c.Where(func(h *facts.Host) bool { return stage.On(h) && j.Chosen(h) })
	}
	var interrupted, urgent, others []*facts.Host
	for _, h := range hosts {
		switch {
		case stage.InTurn(c, h):
			interrupted = append(interrupted, h)
		case stage.Urgent != nil && stage.Urgent(h):
			urgent = append(urgent, h)
		case c.API != nil || j.WithoutAPI || stage.Guards():
			others = append(others, h)
		}
	}
	return slices.Concat(interrupted, urgent, others)
}

func (j Job) changesControlPlane(c *target.View) bool {
	return !slices.ContainsFunc(c.Masters(), func(h *facts.Host) bool { return !j.Chosen(h) })
}

func (j Job) changes(stage steps.Stage, step steps.Step, c *target.View, h *facts.Host) ([]change.Change, error) {
	if step.ReadsAPI && c.API == nil {
		return nil, nil
	}
	return step.Changes(stage.InputFor(step, c, h, j.Options))
}

// MissingPhase returns the first phase that has to be done before the job's work, and that the job leaves out.
func (j Job) MissingPhase(c *target.View, work []Work) (steps.Phase, bool) {
	if len(work) == 0 || j.Phase == "" && j.changesControlPlane(c) {
		return "", false
	}
	needed := j
	needed.Phase = ""
	needed.Chosen = func(h *facts.Host) bool { return h.Master || j.Chosen(h) }
	all, _ := needed.Forecast(c) // the job's own forecast reports what cannot be worked out
	last := work[len(work)-1].Stage.Phase
	for _, w := range all {
		phase := w.Stage.Phase
		if phase == last {
			break
		}
		if !w.Step.Guard && (j.Phase != "" || phase == steps.ControlPlane && !j.changesControlPlane(c)) {
			return phase, true
		}
	}
	return "", false
}

func describe(changes []change.Change) []change.Description {
	descriptions := make([]change.Description, len(changes))
	for i, c := range changes {
		descriptions[i] = c.Describe()
	}
	return descriptions
}
