package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// whenSettled has a step that takes a node out of service wait until the cluster's data can spare it.
func whenSettled(step Step) Step {
	return whenStoresWhole(beforeCordon(step, func(in Input) []change.Change {
		if !in.Storage(in.Host) {
			return nil
		}
		return in.healWait(true)
	}))
}

func whenStoresWhole(step Step) Step {
	return beforeCordon(step, func(in Input) []change.Change {
		h := in.Host
		members := slices.DeleteFunc(in.StoreMembers(), func(m facts.StoreMember) bool { return m.Wanted == 0 })
		// A node that is out already is better brought back, and a rollback of the cluster stops the databases anyway.
		if len(members) == 0 || in.SingleNode() || !h.Units[h.NodeUnit()].Running() || h.NodeHalfway() || in.Restore != nil {
			return nil
		}
		return []change.Change{change.AwaitStores{Members: members, Timeout: in.Settings.Rollout.DrainTimeout}}
	})
}

// beforeCordon adds waits to a step that has work. On a single node there is no cordon, and they come first.
func beforeCordon(step Step, waits func(Input) []change.Change) Step {
	return withChanges(step, func(in Input, changes []change.Change) []change.Change {
		cordon := slices.IndexFunc(changes, func(c change.Change) bool { _, is := c.(change.Cordon); return is })
		return slices.Insert(changes, max(cordon, 0), waits(in)...)
	})
}

func (in Input) healWait(leaving bool) []change.Change {
	// Such a host has nothing left to take from the volumes, and they cannot heal without it.
	if leaving && in.Host.BricksAway {
		return nil
	}
	return []change.Change{change.AwaitHeal{Timeout: in.Settings.AddOns.HealTimeout, Leaving: leaving, Optional: in.HealOptional}}
}

var awaitHeal = Step{Name: "await-heal", Title: "Wait for GlusterFS to heal, before the next storage node",
	Only: func(h *settings.Host) bool { return h.InGluster },
	Changes: func(in Input) ([]change.Change, error) {
		if !in.Storage(in.Host) || in.NodeDone(in.Host) && !in.InTurn {
			return nil, nil
		}
		return in.healWait(false), nil
	},
}

// returnStorageNode is one turn for masters and workers alike, so that a node whose bricks are
// away can go first: no others can be spared until they are back.
var returnStorageNode = when(notBack, slices.Concat(
	[]Step{awaitStorage},
	when(singly, recorded(whenStoresWhole(withdraw)), returnPackages, returnFiles),
	[]Step{restartNode, readmit, awaitHealBack},
)...)

// awaitingDrain names the storage workers that stay at 3.10 until their turn, Ready and without a network.
func (in Input) awaitingDrain() (names []string) {
	for _, in.Host = range in.Nodes() {
		if h := in.Host; h.Storage() && h.CRIO() && singly(in) && !slices.Contains(in.LeftOut, h.Kubelet.NodeName) {
			names = append(names, h.Kubelet.NodeName)
		}
	}
	return names
}

func notBack(in Input) bool {
	return in.InTurn || !Restarted(in.Journal, in.Host.Name)
}

func recorded(step Step) Step {
	step.Recorded = true
	return step
}

// Only a kubelet that changes its release restarts the bricks, so a node that never changed has no waits.
var awaitStorage = Step{Name: "await-storage", Title: "Wait until GlusterFS can spare the node",
	Urgent: func(h *facts.Host) bool { return h.BricksAway },
	Changes: func(in Input) ([]change.Change, error) {
		if !in.nodeChanged() || Restarted(in.Journal, in.Host.Name) {
			return nil, nil
		}
		return in.healWait(true), nil
	},
}

var awaitHealBack = Step{Name: awaitHeal.Name, Title: awaitHeal.Title,
	Changes: func(in Input) ([]change.Change, error) {
		// Nothing heals while another node's bricks are away, and its turn is next.
		away := slices.ContainsFunc(in.Nodes(), func(h *facts.Host) bool { return h.BricksAway && !Restarted(in.Journal, h.Name) })
		if !in.nodeChanged() || away {
			return nil, nil
		}
		return in.healWait(false), nil
	},
}
