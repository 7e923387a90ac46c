package upgrade

import (
	"context"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// judgeEmptyDirs finds the data that goes with the pods which the surveyed work deletes. With the operator's
// consent it lists that in the plan, and lets the job delete it.
func (c *Client) judgeEmptyDirs(ctx context.Context, s *survey) diag.Findings {
	if len(s.work) == 0 || s.cluster.API == nil {
		return nil
	}
	in, removal := c.checkInput(s.cluster, s.job.Chosen), s.removal()
	filled, _ := c.observer.WithData(ctx, s.cluster, removal.Pods(in)) // what a host does not show counts as data
	if c.options.DeleteEmptyDirData {
		s.EmptyDirs = checks.WorkloadsOf(filled)
		s.job.Options.Expendable = s.EmptyDirs
	}
	return removal.Judge(in, filled, c.options.DeleteEmptyDirData)
}

// addEmptyDirs is judgeEmptyDirs for a survey whose findings are concluded.
func (c *Client) addEmptyDirs(ctx context.Context, s *survey) {
	s.Findings = slices.Concat(s.Findings, c.conclude(c.judgeEmptyDirs(ctx, s), nil)).Sorted()
}

// removal goes by the changes themselves, and so holds for every operation.
func (s *survey) removal() checks.Removal {
	removal := checks.Removal{Drained: map[string]bool{}, Replaced: map[kube.WorkloadName]bool{}}
	for _, work := range s.work {
		for _, planned := range work.Data {
			switch planned := planned.(type) {
			case change.Drain:
				removal.Drained[work.Host] = true
			case change.PatchObject:
				removal.Replaced[planned.Ref.Workload()] = true
			case change.SetDaemonImage:
				removal.Replaced[planned.Ref.Workload()] = true
			}
		}
	}
	if restore := s.job.Options.Restore; restore != nil && steps.Restored(s.cluster) == 0 {
		removal.Since = restore.Taken
	}
	return removal
}

// bindEmptyDirs has the job delete only the data that an approved plan lists, and refuses a survey that found more.
func (s *survey) bindEmptyDirs(approved *Plan) diag.Findings {
	s.job.Options.Expendable = approved.EmptyDirs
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
