package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// PullAhead pulls the images of the upgrade that follows this operation, so that a missing one stops the run
// before anything has restarted. next is that upgrade's view.
func PullAhead(next *target.View) Step {
	hosts := map[string]*facts.Host{}
	for _, h := range next.Hosts {
		hosts[h.Name] = h
	}
	return Step{Name: "pull-ahead", Title: "Pull the images of " + next.Release.Name, Recorded: true, ReadsAPI: true, Expected: IfHostsNeedIt,
		Changes: func(in Input) ([]change.Change, error) {
			if in.StepDone || !in.Untouched(in.Host) || in.PartWay(in.Host) || !CanPullAhead(in.Host) {
				return nil, nil
			}
			// Only that release's repository, which the host does not have yet, knows the other images' tag.
			return slices.DeleteFunc(PullImages(Input{View: next, Host: hosts[in.Host.Name]}), isA[change.PullBuildImages]), nil
		},
	}
}
