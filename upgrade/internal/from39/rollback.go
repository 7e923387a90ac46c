package from39

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// These steps look themselves up in the journal, and Go forbids a variable that refers to itself.
const (
	stopControlPlaneName = "stop-control-plane"
	stopAllName          = "stop-pods"
	withdrawName         = "withdraw-node"
	restartNodeName      = "restart-node"
)

// Committed reports whether a rollback has begun to stop the control plane, and so has settled on its snapshot.
func Committed(j journal.State) bool { return slices.Contains(j.Begun(), stopControlPlaneName) }

// Restarted reports whether a rollback has brought the node back into service.
func Restarted(j journal.State, name string) bool {
	return j.Has(journal.StepDone, restartNodeName, name)
}

// MissedByRollback reports whether a host keeps what the upgrade gave it, and the rollback never reached it.
func MissedByRollback(c *facts.Cluster, h *facts.Host) bool {
	log := c.Journal
	reached := Restarted(log, h.Name) || log.Has(journal.StepDone, returnFiles.Name, h.Name)
	return h.Node && log.EverInTurn(h.Name) && !reached && !Untouched(h)
}

// nodeChanged reports whether the upgrade got as far as stopping the node. Putting the files back
// closes the host's record of that, and from then on the journal tells.
func nodeChanged(in steps.Input) bool {
	return slices.Contains(in.Inspection().Touched, facts.CNIConfig) || in.Journal.Has(journal.StepDone, stopAllName, in.Host.Name) ||
		in.Journal.Has(journal.TurnBegun, withdrawName, in.Host.Name) || in.Journal.Has(journal.StepDone, withdrawName, in.Host.Name)
}

// rollsBackAlone picks the workers that go back one at a time under a working API, and not with the rest
// while it is down: those named alone, those that an earlier run left out, and storage nodes whose
// bricks would stop with their other pods.
func rollsBackAlone(in steps.Input) bool {
	h := in.Host
	return h.Worker() && nodeChanged(in) && !in.Journal.Has(journal.StepDone, stopAllName, h.Name) &&
		(h.Storage() && h.CRIO() || in.Restore == nil || steps.Restored(in.Cluster) > 0)
}

// backAtWork reports whether a worker that was stopped with the masters has been started again, unfinished, under their API.
func backAtWork(in steps.Input) bool {
	h, log := in.Host, in.Journal
	unfinished := log.Has(journal.StepDone, stopAllName, h.Name) && !log.Has(journal.StepDone, returnFiles.Name, h.Name)
	mastersBack := in.API != nil && log.Has(journal.StepDone, startMaster.Name, in.FirstMaster().Name)
	return h.Worker() && unfinished && mastersBack && h.Units[h.NodeUnit()].Running()
}

func rollsBackWithMasters(in steps.Input) bool { return !rollsBackAlone(in) }

// restartsUnarchived picks the hosts that a restore restarts although the upgrade never reached them.
func restartsUnarchived(in steps.Input) bool {
	return in.Restore != nil && Untouched(in.Host) && !Restarted(in.Journal, in.Host.Name)
}

// stopControlPlane is repeated until etcd is restored, since a reboot starts everything again.
var stopControlPlane = steps.Step{Name: stopControlPlaneName, Title: "Stop the API, the controllers and etcd",
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if !in.Restoring() {
			return nil, nil
		}
		var changes []change.Change
		if h.Master && nodeChanged(in) {
			changes = stopPods(h)
		}
		return append(changes, stopServices(in)), nil
	},
}

func stopServices(in steps.Input) change.Change {
	h, stop := in.Host, change.Units{Verb: "stop"}
	if h.Master {
		stop.Names = []string{h.ControllersUnit(), h.APIUnit()}
	}
	if h.Etcd {
		stop.Names = append(stop.Names, oldEtcdUnit(in))
	}
	return stop
}

func stopPods(h *facts.Host) []change.Change {
	if h.CRIO() {
		return []change.Change{change.Units{Verb: "stop", Names: []string{h.NodeUnit(), "cri-o"}}, change.WipeCRIO{}}
	}
	return []change.Change{change.Units{Verb: "stop", Names: []string{h.NodeUnit()}}, change.StopContainers{}}
}

var stopAll = steps.Step{Name: stopAllName, Title: "Stop the kubelet and its pods", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		if !nodeChanged(in) || in.Journal.Has(journal.StepDone, returnFiles.Name, in.Host.Name) {
			return nil, nil
		}
		if backAtWork(in) {
			return append(in.Evacuate(steps.Evacuation{MayBeDead: true, EvictLastPod: true}), stopPods(in.Host)...), nil
		}
		return stopPods(in.Host), nil
	},
}

var withdraw = steps.Step{Name: withdrawName, Title: "Cordon and drain the node, and stop it",
	Changes: func(in steps.Input) ([]change.Change, error) {
		if in.Journal.Has(journal.StepDone, returnFiles.Name, in.Host.Name) {
			return nil, nil
		}
		changes := append(in.Evacuate(steps.Evacuation{MayBeDead: true, EvictLastPod: true}), stopPods(in.Host)...)
		if in.Restore == nil {
			changes = append(changes, change.HoldNode{}, change.DeleteNodePods{Sets: in.Host.DaemonSets()})
		}
		return append(changes, saveNode(in.Host)...), nil
	},
}

var returnPackages = steps.Step{Name: "return-packages", Title: "Install the 3.9 packages again", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		h, inspection := in.Host, in.Inspection()
		if in.StepDone || inspection.Before == nil {
			return nil, nil
		}
		// 3.9's base package has a file of 3.10's hyperkube package, whoever installed that.
		replaced := nodeChanged(in) || h.Package("-node") != inspection.Before[h.NodeUnit()]
		packages := change.ReturnPackages{
			Remove: h.AddedSince(inspection.Before).Where(func(string, host.Package) bool { return replaced }),
			// A transaction that was cut short can leave a package in two versions, of which only one is seen.
			Install: inspection.Before.Where(func(name string, before host.Package) bool {
				return h.Packages[name] != before || nodeChanged(in) && inspection.Stores(name, before)
			}),
		}
		if len(packages.Remove)+len(packages.Install) == 0 {
			return nil, nil
		}
		return aroundDocker(in, packages), nil
	},
}

var returnFiles = steps.Step{Name: "return-files", Title: "Put back every file and unit", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		touched := in.Inspection().Touched
		// What is on record after a member's restore is its new token, which has to stay.
		restored := in.Journal.Has(journal.StepDone, steps.RestoreEtcd.Name, in.Host.Name)
		if in.StepDone || restored || len(touched) == 0 && !in.InTurn {
			return nil, nil
		}
		changes := []change.Change{change.PutBack(slices.Sorted(slices.Values(touched)))}
		// Until a host's configuration is archived, the upgrade writes only in okdup's own folder.
		foreign := func(path string) bool { return !strings.HasPrefix(path, host.StateDir+"/") }
		if slices.ContainsFunc(touched, foreign) || in.Journal.Has(journal.StepDone, steps.ArchiveConfig.Name, in.Host.Name) {
			changes = append(changes, change.Exec("systemctl", "daemon-reload"))
		}
		// A rollout that was cut short leaves this, and the upgrade's list does not have it.
		if in.Host.Moving() {
			changes = append(changes, change.Exec("rm", "-f", facts.PreviousConfig))
		}
		return changes, nil
	},
}

// A master that rebooted before the restore has an API with the old data in its cache. Stopping it in a
// step of its own spares a resumed run from restarting the only API that is back.
var stopStaleMaster = steps.Step{Name: "stop-stale-master", Title: "Stop an API and controllers that a reboot has started", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		if in.StepDone || in.Restore == nil || in.Journal.Has(journal.StepDone, startMaster.Name, in.Host.Name) {
			return nil, nil
		}
		return []change.Change{change.Units{Verb: "stop", Names: []string{in.Host.ControllersUnit(), in.Host.APIUnit()}}}, nil
	},
}

var startEtcd = steps.Step{Name: "start-etcd", Title: "Start etcd", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		if in.StepDone || in.Restore == nil {
			return nil, nil
		}
		// A member is not ready before it has a quorum.
		return []change.Change{change.Unit{Verb: "start", Name: oldEtcdUnit(in), Background: true}}, nil
	},
}

var startMaster = steps.Step{Name: "start-master", Title: "Start the 3.9 API and controllers", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		if in.StepDone || in.Restore == nil {
			return nil, nil
		}
		return []change.Change{
			change.AwaitEtcd{},
			change.Unit{Verb: "start", Name: in.Host.APIUnit()},
			change.Unit{Verb: "start", Name: in.Host.ControllersUnit()},
			change.AwaitMasterUnits{},
		}, nil
	},
}

var clearUpgrade = steps.Step{Name: "clear-upgrade", Title: "Remove what the snapshot has of the upgrade", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		if in.StepDone || in.Restore == nil || in.Restore.BeforeMasters {
			return nil, nil
		}
		return []change.Change{change.ClearUpgrade{Cordoned: in.Restore.Cordoned}}, nil
	},
}

// cordonLeftOut takes the names of the converted Nodes that the rollback does not reach.
func cordonLeftOut(leftOut []string) steps.Step {
	return steps.Step{Name: "cordon-left-out", Title: "Cordon the 3.10 nodes that are left out, or go back later", Recorded: true,
		Changes: func(in steps.Input) (changes []change.Change, _ error) {
			if in.StepDone || in.Restore == nil {
				return nil, nil
			}
			for _, node := range slices.Concat(leftOut, awaitingDrain(in, leftOut)) {
				changes = append(changes, change.CordonNode(node))
			}
			return changes, nil
		},
	}
}

// A kubelet that was never touched is restarted too, and so is a router: their watches wait for
// revisions that etcd has lost.
var restartNode = steps.Step{Name: restartNodeName, Title: "Start the 3.9 node service", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		if in.StepDone || in.Restore == nil && !nodeChanged(in) {
			return nil, nil
		}
		changes := []change.Change{change.StopContainers{Named: "router"}}
		if nodeChanged(in) {
			changes = []change.Change{
				change.Unit{Verb: "try-restart", Name: "systemd-journald"},
				change.Units{Verb: "try-restart", Names: []string{"tuned"}},
				change.Units{Verb: "restart", Names: []string{"dnsmasq"}},
				change.Units{Verb: "start", Names: []string{"openvswitch"}},
			}
		}
		if in.Host.CRIO() {
			changes = append(changes, change.Unit{Verb: "start", Name: "cri-o"})
		}
		return append(changes, keepingNode(in.Host, release.V39, change.Unit{Verb: "restart", Name: in.Host.NodeUnit()}, change.AwaitOldNode{})...), nil
	},
}

var readmit = steps.Step{Name: "readmit-node", Title: "Uncordon the node",
	Changes: func(in steps.Input) ([]change.Change, error) {
		// The cordon may be the upgrade's, or that of an earlier run which left the host out.
		left := in.Journal.Has(journal.Cordoned, "", in.Host.Kubelet.NodeName)
		switch {
		// A Node that was deleted in its turn has registered again without the label.
		case rollsBackAlone(in) && in.Restore == nil:
			return []change.Change{change.HoldNode{}, change.Uncordon{}}, nil
		case !rollsBackAlone(in) && !left && !backAtWork(in):
			return nil, nil
		}
		return []change.Change{change.Uncordon{}}, nil
	},
}
