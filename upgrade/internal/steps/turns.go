package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
)

// NodeTurn is what every operation that installs something does around its work on a node: the drain
// goes before, with the operator's hooks, and a reboot, the uncordon and the waits for the node's pods come after.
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
