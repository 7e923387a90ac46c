package upgrade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/secret"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

func (c *Client) newStep(stage steps.Stage, step steps.Step, hosts int) Step {
	listed := Step{Phase: string(stage.Phase), Stage: stage.Name(), Name: step.Name, Title: step.Title}
	switch {
	case stage.On == nil:
	case stage.Pace == steps.Together:
		listed.AtOnce = min(hosts, c.observer.Forks)
	case stage.Pace == steps.Rolling:
		listed.AtOnce = engine.AtOnce(c.settings.Rollout.Window(hosts))
	default:
		listed.AtOnce = 1
	}
	return listed
}

// group joins, step by step, the hosts that get the same changes.
func (c *Client) group(all []engine.Work, cluster *facts.Cluster, job engine.Job) []Step {
	listed := []Step{}
	var alike map[string]int
	keys := map[*change.Description]string{}
	for i, work := range all {
		if newStage := i == 0 || all[i-1].Position != work.Position; newStage || all[i-1].Step.Name != work.Step.Name {
			hosts := cluster.Where(func(h *facts.Host) bool { return work.Stage.On != nil && work.Stage.On(h) && job.Chosen(h) })
			listed, alike = append(listed, c.newStep(work.Stage, work.Step, len(hosts))), map[string]int{}
			if step := &listed[len(listed)-1]; newStage && work.Stage.Pace == steps.Rolling && step.AtOnce > 1 {
				schedule := job.Expect(cluster, all, work.Position, step.AtOnce)
				step.Order, step.Apart = schedule.Order, schedule.Apart
			}
		}
		// Hiding secrets is slow, and a forecast gives equal changes the same slice.
		step, key := &listed[len(listed)-1], keys[&work.Changes[0]]
		if key == "" {
			changes := c.show(work.Changes)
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

func (c *Client) show(descriptions []change.Description) []Change {
	changes := make([]Change, len(descriptions))
	for i, d := range descriptions {
		changes[i] = Change{Action: d.Action, Target: c.hide(d.Target), Diff: c.hide(d.Diff)}
		for _, edit := range d.Edits {
			changes[i].Edits = append(changes[i].Edits, c.hide(edit))
		}
	}
	return changes
}

var masked = memo.New(secret.Mask)

func (c *Client) hide(text string) string { return masked.Of(c.secrets.Redact(text)) }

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
func (c *Client) unapproved(held approval, work engine.Work) []string {
	if work.Step.Guard {
		return nil
	}
	planned := held[turn{string(work.Stage.Phase), work.Step.Name, work.Host}]
	var missing []string
	for _, wanted := range c.show(work.Changes) {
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
