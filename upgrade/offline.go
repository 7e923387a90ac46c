package upgrade

import (
	"context"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// PlanOffline checks the inventory alone, and lists every step that an upgrade goes through.
func (c *Client) PlanOffline() *Plan {
	s := c.offlineSession()
	plan := s.newPlan()
	plan.Offline = true
	_, assumed := s.settings.Groups.Render(nodegroup.Live{})
	hooks := s.checkHookFiles(context.Background(), s.settings.Hosts, true)
	plan.Findings = s.applyWaivers(s.findings, assumed, hooks)
	stages, _ := operation.Offline()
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
			listed := s.newStep(stage, step, len(hosts))
			listed.Work = s.offlineWork(step, hosts)
			if len(listed.Work) > 0 {
				plan.Steps = append(plan.Steps, listed)
			}
		}
	}
	return plan
}
