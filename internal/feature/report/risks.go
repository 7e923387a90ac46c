package report

import (
	"cmp"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade"
)

var (
	// lossChecks find data or settings that the run destroys.
	lossChecks = []string{
		"data-loss", "empty-dir", "registry-storage", "bare-pods", "crio-storage", "data-store", "gluster-health",
		"node-config-loss", "node-file-loss", "master-setting-loss", "master-unit-loss", "service-options", "pod-presets", "scc-drift",
		"update-image", "repository-address", "pod-sysctls", "scc-sysctls",
	}
	// driftChecks find a hand edit, which is overwritten only where they refuse.
	driftChecks  = []string{"node-drift", "node-config-drift"}
	outageChecks = []string{
		"outage", "no-room", "batch-room", "reboot", "gluster-replicas", "registry-volume", "docker-upgrade", "remade-nodes",
		"unmanaged-followers", "left-out", "pod-limit", "rollback-unlisted", "priority-class", "autoscalers", "expelled-pods", "shut-out-pods",
	}
)

func isLoss(f diag.Finding) bool {
	if slices.Contains(driftChecks, f.Check) {
		return f.Severity == diag.Error || f.Waived
	}
	return f.Severity != diag.Info && slices.Contains(lossChecks, f.Check)
}

func isOutage(f diag.Finding) bool { return slices.Contains(outageChecks, f.Check) }

// weight orders findings for people: data loss, outages, errors, and the rest.
type weight int

const (
	losses weight = iota
	outages
	refusals
	others
)

func weightOf(f diag.Finding) weight {
	switch {
	case isLoss(f):
		return losses
	case isOutage(f) && f.Severity != diag.Info:
		return outages
	case f.Severity == diag.Error:
		return refusals
	}
	return others
}

func byWeight(findings diag.Findings) diag.Findings {
	sorted := findings.Sorted()
	slices.SortStableFunc(sorted, func(a, b diag.Finding) int { return cmp.Compare(weightOf(a), weightOf(b)) })
	return sorted
}

// recap names the checks that matter again, since the steps have pushed their findings off the screen.
func (s Style) recap(findings diag.Findings) (text string) {
	headings := []string{losses: "Data at risk", outages: "Outages", refusals: "Errors"}
	checks := make([][]string, len(headings))
	for _, f := range findings {
		at := weightOf(f)
		if at < others {
			checks[at] = append(checks[at], f.Check)
		}
		if at < refusals && f.Severity == diag.Error {
			checks[refusals] = append(checks[refusals], f.Check)
		}
	}
	for at, names := range checks {
		slices.Sort(names)
		if len(names) > 0 {
			text += s.Bold(headings[at]+":") + " see " + Names(slices.Compact(names)) + "\n"
		}
	}
	return s.Wrap(text)
}

// noRisk is what a section on losses or outages says when it has no finding.
func noRisk(plan *upgrade.Plan) string {
	switch {
	case plan.Offline:
		return "Not known: the cluster has not been read.\n"
	case plan.Partial:
		return "Not known: no master's API answers.\n"
	case plan.Findings.Err() != nil:
		return "None found so far. The plan is refused, and some checks may not have run.\n"
	}
	return none
}
