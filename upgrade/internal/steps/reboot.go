package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

const rebootMasterName, rebootNodeName = "reboot-master", "reboot-node"

// Reboots reports whether the operation has still to reboot a host. workers is Options.Reboot.
func Reboots(c *target.View, h *facts.Host, workers bool) bool {
	if h.Master {
		// A failed drain ends a master's turn early, and leaves its reboot pending.
		hadTurn := c.Journal.EverInTurn(h.Name) && !c.Journal.WasClosed()
		pending := !c.MasterDone(h) || hadTurn
		return h.RebootMaster && pending && !c.Journal.Has(journal.StepDone, rebootMasterName, h.Name)
	}
	if !workers || !h.Node || c.Journal.Has(journal.StepDone, rebootNodeName, h.Name) {
		return false
	}
	node := c.NodeOf(h)
	cordoned := c.Journal.Has(journal.Cordoned, "", h.Kubelet.NodeName) || node != nil && node.Spec.Unschedulable
	return !c.NodeDone(h) || c.Journal.InAnyTurn(h.Name) && cordoned
}

// reboot ends with the node, and the host's etcd member, back at work.
func reboot(in Input, proof change.Change) []change.Change {
	h := in.Host
	changes := []change.Change{change.Reboot{Expendable: in.Expendable}, change.AwaitBoot{}}
	if h.Master || h.Etcd {
		changes = slices.Insert(changes, 0, change.Change(change.AwaitPeers{}))
	}
	if h.Etcd {
		changes = append(changes, change.AwaitEtcd{})
	}
	if h.Master {
		changes = append(changes, change.AwaitMasterPods{Release: in.Release})
	}
	return append(changes, proof)
}

// rebootMaster drains and reboots a master that has its new pods, and then runs proof to see that its node works.
func rebootMaster(proof change.Change) Step {
	return Step{Name: rebootMasterName, Title: "Reboot the master", Recorded: true, Only: func(h *settings.Host) bool { return h.RebootMaster },
		Changes: func(in Input) ([]change.Change, error) {
			if !Reboots(in.View, in.Host, false) {
				return nil, nil
			}
			return in.whileDrained(reboot(in, proof)...), nil
		},
	}
}

// rebootNode is the same for a worker, which is drained already.
func rebootNode(proof change.Change) Step {
	return Step{Name: rebootNodeName, Title: "Reboot the node", Recorded: true, Expected: func(o Options) bool { return o.Reboot },
		Changes: func(in Input) ([]change.Change, error) {
			if in.Host.Master || !Reboots(in.View, in.Host, in.Reboot) {
				return nil, nil
			}
			return reboot(in, proof), nil
		},
	}
}
