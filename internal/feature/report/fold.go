package report

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
)

// This file makes one finding of those that have one cause. JSON keeps them apart.

// foldedFinding is one finding and all the hosts that it is true of.
type foldedFinding struct {
	diag.Finding
	hosts []string
	// otherChecks have failed for the same cause.
	otherChecks []string
}

func foldHosts(findings diag.Findings) []foldedFinding {
	var folded []foldedFinding
	index := map[diag.Finding]int{}
	for _, f := range findings {
		host := f.Host
		f.Host = ""
		if _, seen := index[f]; !seen {
			index[f] = len(folded)
			folded = append(folded, foldedFinding{Finding: f})
		}
		if host != "" {
			folded[index[f]].hosts = append(folded[index[f]].hosts, host)
		}
	}
	return folded
}

// foldLost shows a lost host once, under the finding that its Node is not ready. Both have one remedy.
func foldLost(findings []foldedFinding) (folded []foldedFinding) {
	const symptom, cause = "node-ready", "host-lost"
	found := func(check string, hosts []string) bool {
		return slices.ContainsFunc(findings, func(f foldedFinding) bool { return f.Check == check && slices.Equal(f.hosts, hosts) })
	}
	for _, f := range findings {
		if f.Check == cause && found(symptom, f.hosts) {
			continue
		}
		if f.Check == symptom && found(cause, f.hosts) {
			f.otherChecks = []string{cause}
		}
		folded = append(folded, f)
	}
	return folded
}

// foldCauses lists under one heading three or more findings about the cluster that have one check and one fix.
// The aspects of a verification count as one check, since one fault fails many of them.
func foldCauses(findings []foldedFinding) (folded []foldedFinding) {
	const fewest = 3
	causeOf := func(f foldedFinding) diag.Finding {
		f.Message = ""
		if strings.HasPrefix(f.Check, "verify-") {
			f.Check = "verify"
		}
		return f.Finding
	}
	alike := map[diag.Finding][]foldedFinding{}
	for _, f := range findings {
		alike[causeOf(f)] = append(alike[causeOf(f)], f)
	}
	for _, f := range findings {
		switch all := alike[causeOf(f)]; {
		case f.File != "" || len(all) < fewest:
			folded = append(folded, f)
		case f.Finding == all[0].Finding:
			folded = append(folded, asOne(all))
		}
	}
	return folded
}

func asOne(all []foldedFinding) foldedFinding {
	one := foldedFinding{Finding: all[0].Finding}
	var lines, checks []string
	for _, f := range all {
		line := strings.ReplaceAll(strings.TrimRight(f.Message, "\n"), "\n", "\n  ")
		if len(f.hosts) > 0 {
			line = Names(f.hosts) + ": " + line
		}
		lines = append(lines, line)
		checks = append(checks, f.Check)
	}
	one.Message = strings.Join(Union(lines, nil), "\n")
	one.otherChecks = Union(checks, nil)[1:]
	return one
}

const (
	ungrouped = "node-group-membership"
	suggest   = "run 'okdup groups suggest'"
)

func mendedBySuggest(f diag.Finding) bool { return strings.HasPrefix(f.Fix, suggest) }

// StillFor39 reports whether an inventory has yet to get its node groups, and has more findings of that than are worth reading.
func StillFor39(findings diag.Findings) bool {
	const most = 3
	mended := slices.DeleteFunc(slices.Clone(findings), func(f diag.Finding) bool { return !mendedBySuggest(f) })
	refused := slices.ContainsFunc(mended, func(f diag.Finding) bool { return f.Check == ungrouped && f.Severity == diag.Error })
	return refused && len(foldHosts(mended)) > most
}

// Brief leaves out what only -v shows: the notes that never change, and the details of an inventory that is still for 3.9.
func Brief(findings diag.Findings) (kept diag.Findings) {
	old := StillFor39(findings)
	for _, f := range findings {
		switch {
		case f.Severity == diag.Info && f.Check == "backup":
		case old && f.Check == ungrouped && mendedBySuggest(f):
			f.Line, f.Fix = 0, suggest+", which keeps each node's labels and settings"
			f.Message = "the inventory is from before node groups, and gives these hosts none\n-v shows each line, the variables that no longer work, and the warnings"
			kept = append(kept, f)
		case !old || !mendedBySuggest(f) && (isLoss(f) || f.Severity == diag.Error):
			kept = append(kept, f)
		}
	}
	return kept
}
