package from39

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// returnStorageNode is one turn for masters and workers alike, so that a node whose bricks are
// away can go first: no others can be spared until they are back.
var returnStorageNode = steps.When(notBack, slices.Concat(
	[]steps.Step{awaitStorage},
	steps.When(rollsBackAlone, recorded(steps.AfterDatabasesReady(withdraw)), returnPackages, returnFiles),
	[]steps.Step{restartNode, readmit, awaitHealBack},
)...)

func notBack(in steps.Input) bool {
	return in.InTurn || !Restarted(in.Journal, in.Host.Name)
}

func recorded(step steps.Step) steps.Step {
	step.Recorded = true
	return step
}

// Only a kubelet that changes its release restarts the bricks, so a node that never changed has no waits.
var awaitStorage = steps.Step{Name: "await-storage", Title: "Wait until GlusterFS can spare the node",
	Changes: func(in steps.Input) ([]change.Change, error) {
		if !nodeChanged(in) || Restarted(in.Journal, in.Host.Name) {
			return nil, nil
		}
		return in.HealWait(true), nil
	},
}

var awaitHealBack = steps.Step{Name: steps.AwaitHeal.Name, Title: steps.AwaitHeal.Title,
	Changes: func(in steps.Input) ([]change.Change, error) {
		// Nothing heals while another node's bricks are away, and its turn is next.
		away := slices.ContainsFunc(in.Nodes(), func(h *facts.Host) bool { return h.BricksAway && !Restarted(in.Journal, h.Name) })
		if !nodeChanged(in) || away {
			return nil, nil
		}
		return in.HealWait(false), nil
	},
}

// awaitingDrain names the storage workers that stay at 3.10 until their turn, Ready and without a network.
func awaitingDrain(in steps.Input, leftOut []string) (names []string) {
	for _, h := range in.Nodes() {
		in.Host = h
		if h.Storage() && h.CRIO() && rollsBackAlone(in) && !slices.Contains(leftOut, h.Kubelet.NodeName) {
			names = append(names, h.Kubelet.NodeName)
		}
	}
	return names
}
