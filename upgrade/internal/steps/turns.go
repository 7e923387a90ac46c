package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
)

// NodeTurn wraps the work on a node in the steps that every installing operation needs. Before it come the drain and
// a hook; after it come hooks, a reboot, the uncordon, and the waits for storage and the evicted workloads.
func NodeTurn(draining Step, proof change.Change, work ...Step) []Step {
	return slices.Concat(
		[]Step{afterStorageHealthy(draining), thenStillDrained(nodePreHook)},
		work,
		[]Step{ifStillDrained(nodeHook), ifStillDrained(rebootNode(proof)), uncordon, AwaitHeal, nodePostHook, awaitEvicted(draining)},
	)
}

// MasterTurn is the same around the work on a master's API and controllers.
func MasterTurn(proof change.Change, work Step) []Step {
	rebooting := rebootMaster(proof)
	return []Step{masterPreHook, work, afterStorageHealthy(rebooting), masterPostHook, awaitEvicted(rebooting)}
}
