package upgrade

import (
	"context"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/loss"
)

// judgeEmptyDirs finds the data that goes with the pods which the surveyed work deletes. With the operator's
// consent it lists that in the plan, and lets the job delete it.
func (c *Client) judgeEmptyDirs(ctx context.Context, s *survey) diag.Findings {
	return c.judgeRemoval(ctx, s, s.removal())
}

// judgeRemoval covers all that the work deletes on the nodes, and so also CRI-O's images.
func (c *Client) judgeRemoval(ctx context.Context, s *survey, removal checks.Removal) diag.Findings {
	if len(s.work) == 0 {
		return nil
	}
	in := c.checkInput(s.cluster, s.job.Chosen)
	filled, _ := c.observer.WithData(ctx, s.cluster, removal.Pods(in)) // what a host does not show counts as data
	volatile, _ := c.observer.WithDataInMemory(ctx, s.cluster, removal.Staying(in))
	if c.options.DeleteEmptyDirData {
		s.EmptyDirs = checks.WorkloadsOf(slices.Concat(filled, volatile))
		s.job.Options.Expendable = s.EmptyDirs
	}
	return slices.Concat(
		removal.Judge(in, filled, c.options.DeleteEmptyDirData),
		removal.JudgeReboots(in, volatile, c.options.DeleteEmptyDirData),
		c.judgeWipes(ctx, s),
	)
}

// addEmptyDirs is judgeEmptyDirs for a survey whose findings are concluded. It also covers the pods that a restore forgets.
func (r *rollback) addEmptyDirs(ctx context.Context, s *survey) {
	d, removal := &r.discard, s.removal()
	removal.Forgotten = d.forgotten
	if d.shown != nil && d.shown.Unknown != "" {
		removal.Strays = r.observer.StrayVolumes(ctx, s.cluster, loss.BoundPods(d.then))
	}
	s.Findings = slices.Concat(s.Findings, r.conclude(r.judgeRemoval(ctx, s, removal), nil)).Sorted()
	d.expendable = s.EmptyDirs
}

// spareLateData refuses a restore that would delete emptyDir data which its plan did not list.
func (r *rollback) spareLateData(ctx context.Context, now etcd.Values) error {
	pods, err := loss.ForgottenPods(r.discard.then, now)
	if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod *kube.Pod) bool { return slices.Contains(r.discard.expendable, pod.Workload().String()) })
	filled, _ := r.observer.WithData(ctx, r.cluster, pods) // what a host does not show counts as data
	if len(filled) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	return r.conclude(nil, diag.Findings{{
		Check: checks.EmptyDir, Severity: diag.Error, Firm: true,
		Message: "these workloads have got emptyDir data since the question was put, so nothing has been stopped: " + strings.Join(checks.WorkloadsOf(filled), ", "),
		Fix:     "move the data to a persistent volume, or run the rollback again with --delete-emptydir-data",
	}})
}

// removal goes by the changes themselves, and so holds for every operation.
func (s *survey) removal() checks.Removal {
	removal := checks.Removal{Drained: map[string]bool{}, Rebooted: map[string]bool{}, Replaced: map[kube.WorkloadName]bool{}}
	for _, work := range s.work {
		for _, planned := range work.Data {
			switch planned := planned.(type) {
			case change.Drain:
				removal.Drained[work.Host] = true
			case change.Reboot:
				removal.Rebooted[work.Host] = true
			case change.PatchObject:
				removal.Replaced[planned.Ref.Workload()] = true
			case change.SetDaemonImage:
				removal.Replaced[planned.Ref.Workload()] = true
			}
		}
	}
	return removal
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
