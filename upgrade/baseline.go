package upgrade

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// compare judges the cluster by the baseline of its latest upgrade. The findings are about the baseline itself.
func (c *Client) compare(ctx context.Context, cluster *facts.Cluster) ([]checks.Result, diag.Findings) {
	before, faults := c.observer.ReadBaseline(ctx, cluster)
	if len(faults) > 0 || cluster.API == nil {
		return nil, faults
	}
	if before == nil {
		return nil, diag.Findings{{
			Check: "baseline", Severity: diag.Info, Fix: "try your applications yourself",
			Message: "no master has a baseline, which 'okdup apply' saves before its first change, so routes and workloads were not compared",
		}}
	}
	answered := map[string]bool{}
	for _, route := range before.Routes {
		answered[route.Name] = true
	}
	now, err := c.observer.Sample(ctx, cluster, func(route string) bool { return answered[route] })
	if err != nil {
		return nil, diag.Findings{{Check: "baseline", Severity: diag.Error, Message: "routes and workloads could not be read: " + err.Error(), Fix: "run 'okdup verify' again"}}
	}
	return checks.Compare(c.checkInput(cluster, c.limited), before, now), nil
}

func (c *Client) logIn(ctx context.Context, cluster *facts.Cluster, account Account) []checks.Result {
	outcomes := map[string]error{}
	for _, master := range cluster.Masters() {
		if server := c.observer.Server(master.Name); server == nil {
			outcomes[master.Name] = cmp.Or(master.ControlPlane.APIErr, errors.New("its API is not known"))
		} else {
			outcomes[master.Name] = server.LogIn(ctx, account.User, account.Password)
		}
	}
	return checks.Logins(c.checkInput(cluster, c.limited), account.User, outcomes)
}

// awaitApplications gives the last drain's pods a moment, and adds the comparison to the run's
// verification. The upgrade is done whatever it shows, so it only warns.
func (r *applying) awaitApplications(ctx context.Context) {
	const aMoment = 2 * time.Minute
	brief := r.newRun(RunOptions{Events: r.Events, WaitTimeout: min(r.WaitTimeout, aMoment)})
	var results []checks.Result
	var found diag.Findings
	brief.patiently(ctx, "verify", func() error {
		results, _ = r.compare(ctx, r.cluster) // verify tells of a baseline that is amiss
		found = nil
		for _, result := range results {
			found = append(found, result.Findings...)
		}
		return r.conclude(found, nil).Err()
	})
	for i := range found {
		if found[i].Severity == diag.Error {
			found[i].Severity = diag.Warning
		}
	}
	v := r.outcome.Verification
	_ = v.add(results) // found has them, as warnings
	v.Findings = slices.Concat(v.Findings, r.conclude(nil, found)).Sorted()
}
