package upgrade

import (
	"slices"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// PlanOffline checks the inventory alone, and lists every step that a cluster at 3.9 goes through.
func (c *Client) PlanOffline() *Plan {
	plan := c.newPlan()
	plan.Offline = true
	_, assumed := c.settings.Groups.Render(nodegroup.Live{})
	plan.Findings = c.conclude(slices.Concat(c.findings, assumed), nil)
	for _, stage := range c.procedure {
		var hosts []string
		for _, h := range c.settings.Hosts {
			if stage.On != nil && stage.On(&facts.Host{Host: h}) && (c.limit == nil || c.limit[h.Name]) {
				hosts = append(hosts, h.Name)
			}
		}
		if stage.On != nil && len(hosts) == 0 {
			continue
		}
		for _, step := range stage.Steps {
			listed := c.newStep(stage, step, len(hosts))
			listed.Work = []Work{{Hosts: hosts, Changes: []Change{}}}
			plan.Steps = append(plan.Steps, listed)
		}
	}
	return plan
}
