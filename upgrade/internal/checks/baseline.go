package checks

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/baseline"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Compare judges what worked before by how it stands now. What somebody has deleted or scaled down since is no fault.
func Compare(in Input, before, now *baseline.Baseline) []Result {
	return in.verify([]aspect{
		{"routes", fmt.Sprintf("the routes that answered before the upgrade still do (%d)", len(before.Routes)), true, func(j *judge) { j.compareRoutes(before, now) }},
		{"workloads", "the workloads that were ready before the upgrade still are", true, func(j *judge) { j.compareWorkloads(before, now) }},
	})
}

func (j *judge) compareRoutes(before, now *baseline.Baseline) {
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
			j.refuse("", nil, fmt.Sprintf("the route %s (%s) answered %d before the upgrade, and now %s", route.Name, route.URL, old.Status, state),
				"look at its service's pods, and at the routers")
		}
	}
	j.gone("routes", gone, before)
}

func (j *judge) compareWorkloads(before, now *baseline.Baseline) {
	present := map[string]baseline.Workload{}
	for _, workload := range now.Workloads {
		present[workload.Name] = workload
	}
	var gone []string
	addOns := j.AddOns()
	for _, old := range before.Workloads {
		switch workload, exists := present[old.Name]; {
		// The add-ons have a verification of their own, which knows how many have room.
		case slices.ContainsFunc(addOns, func(a facts.AddOn) bool { return a.Ref.String() == old.Name }):
		case !exists && old.Name == facts.BrokerEtcd.String():
		case !exists:
			gone = append(gone, old.Name)
		case workload.Ready < min(old.Ready, workload.Wanted):
			j.refuse("", nil, fmt.Sprintf("%s has %d of %d pods ready, and had %d before the upgrade", old.Name, workload.Ready, workload.Wanted, old.Ready),
				"see why with 'oc get pods' and 'oc get events' in its project")
		}
	}
	j.gone("workloads", gone, before)
}

func (j *judge) gone(what string, names []string, before *baseline.Baseline) {
	if len(names) > 0 {
		j.add(diag.Info, "", nil, fmt.Sprintf("these %s have been deleted since %s: %s", what, before.Taken.Format(time.RFC3339), few(names)), "none, if that was meant")
	}
}

// Logins judges what came of a login through each master.
func Logins(in Input, user string, outcomes map[string]error) []Result {
	return in.verify([]aspect{{"login", user + " can log in through every master", false, func(j *judge) {
		for _, name := range slices.Sorted(maps.Keys(outcomes)) {
			if err := outcomes[name]; err != nil {
				master := j.Where(func(h *facts.Host) bool { return h.Name == name })[0]
				j.refuse("", master, fmt.Sprintf("%s cannot log in: %v", user, err),
					"check the password; then this master's oauthConfig.identityProviders, the files that they name, and its log: master-logs api api")
			}
		}
	}}})
}
