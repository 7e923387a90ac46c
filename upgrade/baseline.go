package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/operation"
)

// compare judges the cluster by the baseline of its latest upgrade. The findings are about the baseline itself.
func (s *session) compare(ctx context.Context, in checks.Input) ([]checks.Result, diag.Findings) {
	cluster := in.Cluster
	before, faults := s.observer.ReadBaseline(ctx, cluster)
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
	now, err := s.observer.Sample(ctx, cluster, func(route string) bool { return answered[route] })
	if err != nil {
		return nil, diag.Findings{{Check: "baseline", Severity: diag.Error, Message: "routes and workloads could not be read: " + err.Error(), Fix: "run 'okdup verify' again"}}
	}
	return checks.Compare(in, before, now), nil
}

func (s *session) logIn(ctx context.Context, in checks.Input, account Account) []checks.Result {
	outcomes := map[string]error{}
	for _, master := range in.Masters() {
		if server := s.observer.Server(master.Name); server == nil {
			outcomes[master.Name] = cmp.Or(master.ControlPlane.APIErr, errors.New("its API is not known"))
		} else {
			outcomes[master.Name] = server.LogIn(ctx, account.User, account.Password)
		}
	}
	return checks.Logins(in, account.User, outcomes)
}

// ErrApplications is part of the error of a run that has finished every host, and finds that something
// which worked before does not. The operation stays open, so that the next run compares again.
var ErrApplications = errors.New("every host is done, but not all that worked before does now")

// awaitApplications waits for what the operation's baseline holds, and adds the comparison to the run's verification.
func (r *run) awaitApplications(ctx context.Context) error {
	switch r.last.op.Baseline {
	case operation.NoBaseline:
		return nil
	case operation.EarlierBaseline:
		r.warnOfApplications(ctx)
		return nil
	case operation.OwnBaseline:
	}
	var results []checks.Result
	var found diag.Findings
	// found says how it ended.
	_ = r.poll(ctx, "verify", func() error {
		var aboutBaseline diag.Findings
		results, aboutBaseline = r.compare(ctx, r.checkInput(r.last.op, r.view))
		found = slices.DeleteFunc(aboutBaseline, func(f diag.Finding) bool { return f.Severity == diag.Info })
		for _, result := range results {
			found = append(found, result.Findings...)
		}
		found = r.applyWaivers(found)
		return found.Err()
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	v := r.outcome.Verification
	_ = v.add(results) // found has them, with the waivers applied
	v.Findings = slices.Concat(v.Findings, found).Sorted()
	return applicationsError(found)
}

// warnOfApplications makes warnings of what the comparison finds.
func (r *run) warnOfApplications(ctx context.Context) {
	results, _ := r.compare(ctx, r.checkInput(r.last.op, r.view)) // verify tells of a baseline that is amiss
	var found diag.Findings
	for _, result := range results {
		found = append(found, result.Findings...)
	}
	for i := range found {
		if found[i].Severity == diag.Error {
			found[i].Severity = diag.Warning
		}
	}
	v := r.outcome.Verification
	_ = v.add(slices.DeleteFunc(results, func(result checks.Result) bool { return result.Findings.Err() != nil }))
	v.Findings = slices.Concat(v.Findings, r.applyWaivers(found)).Sorted()
}

// applicationsError does not wrap the findings, which would pass for a refusal.
func applicationsError(found diag.Findings) error {
	var faults, failed []string
	for _, f := range found {
		if f.Severity == diag.Error {
			faults = append(faults, f.Message)
			failed = append(failed, f.Check)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	const most = 5
	if len(faults) > most {
		faults = append(faults[:most], fmt.Sprintf("and %d more", len(faults)-most))
	}
	slices.Sort(failed)
	return fmt.Errorf("%w:\n  %s\nRepair that and run apply again, which only compares once more.\n"+
		"Of an application that its owner has removed, delete what is left; or accept it as it is with --skip-check %s",
		ErrApplications, strings.Join(faults, "\n  "), strings.Join(slices.Compact(failed), ","))
}
