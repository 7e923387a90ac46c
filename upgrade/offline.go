package upgrade

import (
	"context"
	"slices"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// PlanOffline checks the inventory alone, and lists every step that a cluster at 3.9 goes through.
func (c *Client) PlanOffline() *Plan {
	c.assumeUpgrade()
	plan := c.newPlan()
	plan.Offline = true
	_, assumed := c.settings.Groups.Render(nodegroup.Live{})
	hooks, firm := c.judgeHookFiles(context.Background(), c.settings.Hosts, true)
	plan.Findings = c.conclude(slices.Concat(c.findings, assumed, hooks), firm)
	for _, stage := range c.procedure {
		var hosts []*settings.Host
		for _, h := range c.settings.Hosts {
			if stage.On != nil && stage.On(&facts.Host{Host: h}) && (c.limit == nil || c.limit[h.Name]) {
				hosts = append(hosts, h)
			}
		}
		if stage.On != nil && len(hosts) == 0 {
			continue
		}
		for _, step := range stage.Steps {
			if step.Expected != nil && !step.Expected(c.stepOptions()) {
				continue
			}
			listed := c.newStep(stage, step, len(hosts))
			if listed.Work = c.offlineWork(step, hosts); len(listed.Work) > 0 {
				plan.Steps = append(plan.Steps, listed)
			}
		}
	}
	return plan
}
