package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// renewNetwork is for nodes that were converted before somebody changed the sdn or ovs DaemonSet.
var renewNetwork = whenStoresWhole(Step{Name: "renew-network", Title: "Drain the node, and replace its old sdn and ovs pods", ReadsAPI: true,
	Only: func(*settings.Host) bool { return false },
	Changes: func(in Input) ([]change.Change, error) {
		if len(in.OldNetworkPods(in.Host)) == 0 && !in.InTurn {
			return nil, nil
		}
		renew := []change.Change{change.RenewNetworkPods{}}
		if in.SingleNode() {
			return renew, nil
		}
		drain := change.Drain{Timeout: in.Settings.Rollout.DrainTimeout, Force: in.ForceDrain, OnlyMovable: in.Host.Master}
		for _, addOn := range in.AddOns() {
			if in.Redundant(addOn) {
				drain.Redundant = append(drain.Redundant, addOn.Ref)
			}
		}
		return slices.Concat([]change.Change{change.Cordon{}, drain}, renew, []change.Change{change.Uncordon{}}), nil
	},
})
