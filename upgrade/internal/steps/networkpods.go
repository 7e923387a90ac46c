package steps

import (
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// renewNetwork is for nodes that were converted before somebody changed the sdn or ovs DaemonSet.
var renewNetwork = AfterDatabasesReady(Step{Name: "renew-network",
	Title: "Drain the node, and replace its old sdn and ovs pods", ReadsAPI: true,
	Only: func(*settings.Host) bool { return false },
	Changes: func(in Input) ([]change.Change, error) {
		// If the node has been drained and uncordoned again, only the wait for the evicted workloads is left of its turn.
		givenBack := len(in.Host.Evicted(in.Journal.Operation())) > 0 && !in.Journal.Has(journal.Cordoned, "", in.Host.Kubelet.NodeName)
		if len(in.OldNetworkPods(in.Host)) == 0 && (!in.InTurn || givenBack) {
			return nil, nil
		}
		return in.whileDrained(change.RenewNetworkPods{}), nil
	},
})

// RenewNetworkTurn replaces outdated sdn and ovs pods, on one drained node at a time.
func RenewNetworkTurn(phase Phase, on func(*facts.Host) bool) Stage {
	return OneAtATime(phase, "renew-network", on, renewNetwork, awaitEvicted(renewNetwork))
}
