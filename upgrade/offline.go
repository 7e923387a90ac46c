package upgrade

import (
	"context"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// PlanOffline checks the inventory alone, and lists every step that an upgrade goes through.
func (c *Client) PlanOffline() *Plan {
	s := c.offlineSession()
	plan := s.newPlan()
	plan.Offline = true
	_, assumed := s.settings.Groups.Render(nodegroup.Live{})
	hooks := s.checkHookFiles(context.Background(), s.settings.Hosts, true)
	hooks = append(hooks, checks.UnreadNewHosts(s.settings)...)
	plan.Findings = s.applyWaivers(s.findings, assumed, hooks)
	stages, _ := operation.Outline(s.settings.Release)
	plan.Steps = s.outline(stages)
	return plan
}

// outline lists the steps that the hosts go through, without their changes.
func (s *session) outline(stages []steps.Stage) []Step {
	listed := []Step{}
	for _, stage := range stages {
		var hosts []*settings.Host
		for _, h := range s.settings.Hosts {
			if stage.On != nil && stage.On(&facts.Host{Host: h}) && s.reaches(h.Name) {
				hosts = append(hosts, h)
			}
		}
		if stage.On != nil && len(hosts) == 0 {
			continue
		}
		for _, step := range stage.Steps {
			if step.Expected != nil && !step.Expected(s.request(operation.Apply).Options) {
				continue
			}
			outlined := s.newStep(stage, step, len(hosts))
			outlined.Work = s.offlineWork(step, hosts)
			if len(outlined.Work) > 0 {
				listed = append(listed, outlined)
			}
		}
	}
	return listed
}
