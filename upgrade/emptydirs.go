package upgrade

import (
	"context"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
)

// checkEmptyDirs finds the data that goes with the pods which the surveyed phase deletes. With the operator's
// consent it lists that in the plan, and lets the job delete it.
func (s *session) checkEmptyDirs(ctx context.Context, found *survey, in checks.Input) diag.Findings {
	if len(found.work) == 0 {
		return nil
	}
	cluster, consent := found.view.Cluster, s.options.DeleteEmptyDirData
	in.Impact = engine.ImpactOf(found.view, found.work)
	var removal checks.Removal
	if found.restore != nil {
		removal = found.restore.Removal(ctx, cluster)
	}
	// What a host does not show counts as data.
	filled, _ := s.observer.WithData(ctx, cluster, removal.Pods(in))
	volatile, _ := s.observer.WithDataInMemory(ctx, cluster, removal.Staying(in))
	if consent {
		found.EmptyDirs = checks.WorkloadsOf(slices.Concat(filled, volatile))
		found.job.Options.Expendable = found.EmptyDirs
	}
	if found.restore != nil {
		found.restore.Expendable = found.EmptyDirs
	}
	return slices.Concat(removal.Judge(in, filled, consent), removal.JudgeReboots(in, volatile, consent))
}

// bindEmptyDirs has the job delete only the data that an approved plan lists, and refuses a survey that found more.
// The list alone is no consent: "apply -i" follows a saved plan without its flags.
func (s *survey) bindEmptyDirs(approved *Plan, consent bool) diag.Findings {
	if consent {
		s.job.Options.Expendable = approved.EmptyDirs
	}
	added := slices.DeleteFunc(slices.Clone(s.EmptyDirs), func(name string) bool { return slices.Contains(approved.EmptyDirs, name) })
	if len(added) == 0 {
		return nil
	}
	return diag.Findings{{
		Check: checks.EmptyDir, Severity: diag.Error,
		Message: "these workloads have emptyDir data that the saved plan does not give up: " + strings.Join(added, ", "),
		Fix:     "move the data to a persistent volume, or plan again with --delete-emptydir-data, and read the list",
	}}
}
