package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// afterStorageHealthy makes a step wait for GlusterFS, Elasticsearch and Cassandra before it takes a node out of service.
func afterStorageHealthy(step Step) Step {
	return AfterDatabasesReady(beforeCordon(step, func(in Input) []change.Change {
		if !in.Storage(in.Host) {
			return nil
		}
		return in.HealWait(true)
	}))
}

// AfterDatabasesReady makes a step wait for Elasticsearch and Cassandra before it takes a node out of service.
func AfterDatabasesReady(step Step) Step {
	return beforeCordon(step, func(in Input) []change.Change {
		h := in.Host
		members := slices.DeleteFunc(in.DatabaseMembers(), func(m facts.DatabaseMember) bool { return m.Wanted == 0 })
		// A node that is out already is better brought back, and a rollback of the cluster stops the databases anyway.
		if len(members) == 0 || in.SingleNode() || !h.Units[h.NodeUnit()].Running() || h.NodeHalfway() || in.Restore != nil {
			return nil
		}
		return []change.Change{change.AwaitDatabases{Members: members, Timeout: in.Settings.Rollout.DrainTimeout}}
	})
}

// beforeCordon adds waits to a step that has work. On a single node there is no cordon, and they come first.
func beforeCordon(step Step, waits func(Input) []change.Change) Step {
	return withChanges(step, func(in Input, changes []change.Change) []change.Change {
		cordon := slices.IndexFunc(changes, isA[change.Cordon])
		return slices.Insert(changes, max(cordon, 0), waits(in)...)
	})
}

// HealWait waits for GlusterFS before the node leaves, or after it is back.
func (in Input) HealWait(leaving bool) []change.Change {
	// The host's bricks are down already: waiting protects nothing, and the volumes cannot heal until it is back.
	if leaving && in.Host.BricksAway {
		return nil
	}
	return []change.Change{change.AwaitHeal{Timeout: in.Settings.AddOns.HealTimeout, Leaving: leaving, Optional: in.HealOptional}}
}

var AwaitHeal = Step{Name: "await-heal", Title: "Wait for GlusterFS to heal, before the next storage node",
	Only: func(h *settings.Host) bool { return h.InGluster },
	Changes: func(in Input) ([]change.Change, error) {
		if !in.Storage(in.Host) || in.NodeDone(in.Host) && !in.InTurn {
			return nil, nil
		}
		return in.HealWait(false), nil
	},
}
