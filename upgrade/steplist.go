package upgrade

import (
	"fmt"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/secret"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

func (s *session) newStep(stage steps.Stage, step steps.Step, hosts int) Step {
	listed := Step{Phase: string(stage.Phase), Stage: stage.ID, Name: step.Name, Title: step.Title}
	switch {
	case stage.On == nil:
	case stage.Pace == steps.Together || stage.Pace == steps.OneThenTogether:
		listed.AtOnce = min(hosts, s.forks)
	case stage.Pace == steps.Rolling:
		listed.AtOnce = engine.AtOnce(s.settings.Rollout.Window(hosts))
	default:
		listed.AtOnce = 1
	}
	return listed
}

// group joins, step by step, the hosts that get the same changes.
func (s *session) group(all []engine.Work, cluster *target.View, job engine.Job) []Step {
	listed := []Step{}
	var alike map[string]int
	keys := map[*change.Description]string{}
	for i, work := range all {
		if newStage := i == 0 || all[i-1].Position != work.Position; newStage || all[i-1].Step.Name != work.Step.Name {
			hosts := cluster.Where(func(h *facts.Host) bool { return work.Stage.On != nil && work.Stage.On(h) && job.Chosen(h) })
			listed, alike = append(listed, s.newStep(work.Stage, work.Step, len(hosts))), map[string]int{}
			if step := &listed[len(listed)-1]; newStage && work.Stage.Pace == steps.Rolling && step.AtOnce > 1 {
				schedule := job.Expect(cluster, all, work.Position, step.AtOnce)
				step.Order, step.Apart = schedule.Order, schedule.Apart
			}
		}
		// Hiding secrets is slow, and a forecast gives equal changes the same slice.
		step, key := &listed[len(listed)-1], keys[&work.Changes[0]]
		if key == "" {
			changes := s.show(work.Changes)
			key = fmt.Sprintf("%q", changes)
			keys[&work.Changes[0]] = key
			if _, seen := alike[key]; !seen {
				alike[key] = len(step.Work)
				step.Work = append(step.Work, Work{Changes: changes})
			}
		}
		if work.Host != "" {
			step.Work[alike[key]].Hosts = append(step.Work[alike[key]].Hosts, work.Host)
		}
	}
	return listed
}

func (s *session) show(descriptions []change.Description) []Change {
	changes := make([]Change, len(descriptions))
	for i, d := range descriptions {
		changes[i] = Change{Action: d.Action, Target: s.hide(d.Target), Diff: s.hide(d.Diff)}
		for _, edit := range d.Edits {
			changes[i].Edits = append(changes[i].Edits, s.hide(edit))
		}
	}
	return changes
}

var masked = memo.New(secret.Mask)

func (s *session) hide(text string) string { return masked.Of(s.secrets.Redact(text)) }
