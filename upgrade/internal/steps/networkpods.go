package steps

import (
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// renewNetwork is for nodes that were converted before somebody changed the sdn or ovs DaemonSet.
var renewNetwork = AfterDatabasesReady(Step{Name: "renew-network", Title: "Drain the node, and replace its old sdn and ovs pods", ReadsAPI: true,
	Only: func(*settings.Host) bool { return false },
	Changes: func(in Input) ([]change.Change, error) {
		// A turn that has drained its node, and given it back, has only the wait for the evicted workloads left.
		givenBack := len(in.Host.Evicted(in.Journal.Operation())) > 0 && !in.Journal.Has(journal.Cordoned, "", in.Host.Kubelet.NodeName)
		if len(in.OldNetworkPods(in.Host)) == 0 && (!in.InTurn || givenBack) {
			return nil, nil
		}
		return in.whileDrained(change.RenewNetworkPods{}), nil
	},
})

// RenewNetworkTurn is the stage of that step.
func RenewNetworkTurn(phase Phase, on func(*facts.Host) bool) Stage {
	return OneAtATime(phase, "renew-network", on, renewNetwork, awaitEvicted(renewNetwork))
}
