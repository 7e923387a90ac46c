package checks

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/baseline"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Compare judges what worked before by how it stands now. What somebody has deleted or scaled down since is no fault.
func Compare(in Input, before, now *baseline.Baseline) []Result {
	return in.Verify([]Aspect{
		{Name: "routes", Claim: fmt.Sprintf("the routes that answered beforehand still do (%d)", len(before.Routes)), ReadsAPI: true, Check: func(c *Checker) { c.compareRoutes(before, now) }},
		{Name: "workloads", Claim: "the workloads that were ready beforehand still are", ReadsAPI: true, Check: func(c *Checker) { c.compareWorkloads(before, now) }},
	})
}

func (c *Checker) compareRoutes(before, now *baseline.Baseline) {
	present := map[string]baseline.Route{}
	for _, route := range now.Routes {
		present[route.Name] = route
	}
	var gone []string
	for _, old := range before.Routes {
		route, exists := present[old.Name]
		state := fmt.Sprint("answers ", route.Status)
		if route.Status == 0 {
			state = "does not answer: " + route.Trouble
		}
		if !exists {
			gone = append(gone, old.Name)
		} else if !route.Answers() {
			c.Refuse("", nil, fmt.Sprintf("the route %s (%s) answered %d beforehand, and now %s", route.Name, route.URL, old.Status, state),
				"look at its service's pods, and at the routers")
		}
	}
	c.gone("routes", gone, before)
}

func (c *Checker) compareWorkloads(before, now *baseline.Baseline) {
	present := map[string]baseline.Workload{}
	for _, workload := range now.Workloads {
		present[workload.Name] = workload
	}
	var gone []string
	addOns := c.AddOns()
	for _, old := range before.Workloads {
		switch workload, exists := present[old.Name]; {
		// The add-ons have a verification of their own, which knows how many have room.
		case slices.ContainsFunc(addOns, func(a target.AddOn) bool { return a.Ref.String() == old.Name }):
		case !exists && old.Name == facts.BrokerEtcd.String():
		case !exists:
			gone = append(gone, old.Name)
		case workload.Ready < min(old.Ready, workload.Wanted):
			c.Refuse("", nil, fmt.Sprintf("%s has %d of %d pods ready, and had %d beforehand", old.Name, workload.Ready, workload.Wanted, old.Ready),
				"see why with 'oc get pods' and 'oc get events' in its project")
		}
	}
	c.gone("workloads", gone, before)
}

func (c *Checker) gone(what string, names []string, before *baseline.Baseline) {
	if len(names) > 0 {
		c.Add(diag.Info, "", nil, fmt.Sprintf("these %s have been deleted since %s: %s", what, before.Taken.Format(time.RFC3339), Few(names)), "none, if that was meant")
	}
}

// Logins judges what came of a login through each master.
func Logins(in Input, user string, outcomes map[string]error) []Result {
	return in.Verify([]Aspect{{Name: "login", Claim: user + " can log in through every master", Check: func(c *Checker) {
		for _, name := range slices.Sorted(maps.Keys(outcomes)) {
			if err := outcomes[name]; err != nil {
				master := c.Where(func(h *facts.Host) bool { return h.Name == name })[0]
				c.Refuse("", master, fmt.Sprintf("%s cannot log in: %v", user, err),
					"check the password; then this master's oauthConfig.identityProviders, the files that they name, and its log: master-logs api api")
			}
		}
	}}})
}
