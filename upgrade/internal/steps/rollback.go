package steps

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Restore is the snapshot that a rollback brings etcd back to.
type Restore struct {
	journal.Backup
	// Copy is a file on this machine that has been read.
	Copy string
}

// Steps that the journal is asked about, and that cannot name themselves.
const (
	stopControlPlaneName = "stop-control-plane"
	stopAllName          = "stop-pods"
	withdrawName         = "withdraw-node"
	restoreEtcdName      = "restore-etcd"
	restartNodeName      = "restart-node"
)

// Committed reports whether a rollback has begun to stop the control plane, and so has settled on its snapshot.
func Committed(j *journal.Journal) bool { return slices.Contains(j.Begun(), stopControlPlaneName) }

// Restored counts the members whose data a rollback has replaced.
func Restored(c *facts.Cluster) int {
	return len(c.Where(func(h *facts.Host) bool { return c.Journal.Has(journal.StepDone, restoreEtcdName, h.Name) }))
}

// Restarted reports whether a rollback has brought the node back into service.
func Restarted(j *journal.Journal, name string) bool {
	return j.Has(journal.StepDone, restartNodeName, name)
}

// BackInService is Restarted for the rollback of an update too.
func BackInService(j *journal.Journal, name string) bool {
	return Restarted(j, name) || j.Has(journal.StepDone, proveReturnName, name)
}

// LeftBehind lists the hosts that keep what the open operation gave them, and that its rollback never reached.
func LeftBehind(c *facts.Cluster) []*facts.Host {
	log := c.Journal
	return c.Where(func(h *facts.Host) bool {
		if !h.Node || !log.EverInTurn(h.Name) || BackInService(log, h.Name) {
			return false
		}
		if log.Kind() == journal.ZStream {
			return settings.CompareBuilds(h.Build(), log.Opening().From) > 0
		}
		return !h.Untouched() && !log.Has(journal.StepDone, returnFiles.Name, h.Name)
	})
}

func (in Input) restoring() bool {
	return in.Restore != nil && Restored(in.Cluster) < len(in.Members())
}

// nodeChanged reports whether the upgrade got as far as stopping the node. Putting the files back
// closes the host's record of that, and from then on the journal tells.
func (in Input) nodeChanged() bool {
	return slices.Contains(in.Inspection().Touched, facts.CNIConfig) || in.Journal.Has(journal.StepDone, stopAllName, in.Host.Name) ||
		in.Journal.Has(journal.TurnBegun, withdrawName, in.Host.Name) || in.Journal.Has(journal.StepDone, withdrawName, in.Host.Name)
}

// singly picks the workers that go back one at a time under a working API, and not with the rest
// while it is down: those named alone, those that an earlier run left out, and storage nodes whose
// bricks would stop with their other pods.
func singly(in Input) bool {
	h := in.Host
	return h.Worker() && in.nodeChanged() && !in.Journal.Has(journal.StepDone, stopAllName, h.Name) &&
		(h.Storage() && h.CRIO() || in.Restore == nil || Restored(in.Cluster) > 0)
}

func withTheRest(in Input) bool { return !singly(in) }

// when narrows steps to the hosts that pass a test.
func when(test func(Input) bool, all ...Step) []Step {
	narrowed := slices.Clone(all)
	for i, step := range all {
		narrowed[i].Changes = func(in Input) ([]change.Change, error) {
			if !test(in) {
				return nil, nil
			}
			return step.Changes(in)
		}
	}
	return narrowed
}

var stageSnapshot = Step{Name: "stage-snapshot", Title: "Give each member a verified copy of the snapshot", Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		if !in.restoring() {
			return nil, nil
		}
		return []change.Change{change.StageSnapshot{File: in.Restore.File, Local: in.Restore.Copy}}, nil
	},
}

// It is repeated until etcd is restored, since a reboot starts everything again.
var stopControlPlane = Step{Name: stopControlPlaneName, Title: "Stop the API, the controllers and etcd",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if !in.restoring() {
			return nil, nil
		}
		var changes []change.Change
		if h.Master && in.nodeChanged() {
			changes = stopPods(h)
		}
		return append(changes, stopServices(in)), nil
	},
}

func stopServices(in Input) change.Change {
	h, stop := in.Host, change.Units{Verb: "stop"}
	if h.Master {
		stop.Names = []string{h.ControllersUnit(), h.APIUnit()}
	}
	if h.Etcd {
		stop.Names = append(stop.Names, in.oldEtcdUnit())
	}
	return stop
}

func stopPods(h *facts.Host) []change.Change {
	if h.CRIO() {
		return []change.Change{change.Units{Verb: "stop", Names: []string{h.NodeUnit(), "cri-o"}}, change.WipeCRIO{}}
	}
	return []change.Change{change.Units{Verb: "stop", Names: []string{h.NodeUnit()}}, change.StopContainers{}}
}

var stopAll = Step{Name: stopAllName, Title: "Stop the kubelet and its pods", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if !in.nodeChanged() || in.Journal.Has(journal.StepDone, returnFiles.Name, in.Host.Name) {
			return nil, nil
		}
		return stopPods(in.Host), nil
	},
}

var withdraw = Step{Name: withdrawName, Title: "Cordon and drain the node, and stop it",
	Changes: func(in Input) ([]change.Change, error) {
		if in.Journal.Has(journal.StepDone, returnFiles.Name, in.Host.Name) {
			return nil, nil
		}
		drain := in.newDrain()
		drain.MayBeDead = true
		changes := append([]change.Change{change.Cordon{}, drain}, stopPods(in.Host)...)
		if in.Restore == nil {
			changes = append(changes, change.HoldNode{}, change.DeleteNodePods{Sets: in.Host.DaemonSets()})
		}
		return append(changes, saveNode(in.Host)...), nil
	},
}

// Outdated lists the packages that a rollback has to install on a host.
func Outdated(h *facts.Host, inspection facts.Inspection) host.Packages {
	return inspection.Before.Where(func(name string, before host.Package) bool { return h.Packages[name] != before })
}

var returnPackages = Step{Name: "return-packages", Title: "Install the 3.9 packages again", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		h, inspection := in.Host, in.Inspection()
		if in.Done || inspection.Before == nil {
			return nil, nil
		}
		// 3.9's base package has a file of 3.10's hyperkube package, whoever installed that.
		replaced := in.nodeChanged() || h.Package("-node") != inspection.Before[h.NodeUnit()]
		packages := change.ReturnPackages{
			Remove: h.AddedSince(inspection.Before).Where(func(string, host.Package) bool { return replaced }),
			// A transaction that was cut short can leave a package in two versions, of which only one is seen.
			Install: inspection.Before.Where(func(name string, before host.Package) bool {
				return h.Packages[name] != before || in.nodeChanged() && inspection.Stores(name, before)
			}),
		}
		if len(packages.Remove)+len(packages.Install) == 0 {
			return nil, nil
		}
		return aroundDocker(in, packages), nil
	},
}

var returnFiles = Step{Name: "return-files", Title: "Put back every file and unit", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		touched := in.Inspection().Touched
		if in.Done || len(touched) == 0 && !in.InTurn {
			return nil, nil
		}
		changes := []change.Change{change.PutBack(slices.Sorted(slices.Values(touched)))}
		// Until a host's configuration is archived, the upgrade writes only in okdup's own folder.
		foreign := func(path string) bool { return !strings.HasPrefix(path, host.StateDir+"/") }
		if slices.ContainsFunc(touched, foreign) || in.Journal.Has(journal.StepDone, archiveConfig.Name, in.Host.Name) {
			changes = append(changes, change.Exec("systemctl", "daemon-reload"))
		}
		// A rollout that was cut short leaves this, and the upgrade's list does not have it.
		if in.Host.Moving() {
			changes = append(changes, change.Exec("rm", "-f", facts.PreviousConfig))
		}
		return changes, nil
	},
}

var restoreEtcd = Step{Name: restoreEtcdName, Title: "Restore etcd from the snapshot", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Done || in.Restore == nil {
			return nil, nil
		}
		// ETCD_INITIAL_CLUSTER is stale wherever members were added later.
		var peers []string
		for _, h := range in.Members() {
			for url := range strings.SplitSeq(h.Member.PeerURLs(), ",") {
				peers = append(peers, h.Member.Name()+"="+url)
			}
		}
		return []change.Change{change.RestoreEtcd{File: in.Restore.File, Peers: strings.Join(peers, ",")}}, nil
	},
}

// A master that rebooted before the restore has an API with the old data in its cache. Stopping it in a
// step of its own spares a resumed run from restarting the only API that is back.
var stopStaleMaster = Step{Name: "stop-stale-master", Title: "Stop an API and controllers that a reboot has started", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Done || in.Restore == nil || in.Journal.Has(journal.StepDone, startMaster.Name, in.Host.Name) {
			return nil, nil
		}
		return []change.Change{change.Units{Verb: "stop", Names: []string{in.Host.ControllersUnit(), in.Host.APIUnit()}}}, nil
	},
}

var startEtcd = Step{Name: "start-etcd", Title: "Start etcd", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Done || in.Restore == nil {
			return nil, nil
		}
		// A member is not ready before it has a quorum.
		return []change.Change{change.Unit{Verb: "start", Name: in.oldEtcdUnit(), Background: true}}, nil
	},
}

var startMaster = Step{Name: "start-master", Title: "Start the 3.9 API and controllers", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Done || in.Restore == nil {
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

var clearUpgrade = Step{Name: "clear-upgrade", Title: "Remove what the snapshot has of the upgrade", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Done || in.Restore == nil || in.Restore.BeforeMasters {
			return nil, nil
		}
		return []change.Change{change.ClearUpgrade{Cordoned: in.Restore.Cordoned}}, nil
	},
}

var cordonLeftOut = Step{Name: "cordon-left-out", Title: "Cordon the 3.10 nodes that are left out, or go back later", Recorded: true,
	Changes: func(in Input) (changes []change.Change, _ error) {
		for _, node := range slices.Concat(in.LeftOut, in.awaitingDrain()) {
			if !in.Done && in.Restore != nil {
				changes = append(changes, change.CordonNode(node))
			}
		}
		return changes, nil
	},
}

// A kubelet that was never touched is restarted too, and so is a router: their watches wait for
// revisions that etcd has lost.
var restartNode = Step{Name: restartNodeName, Title: "Start the 3.9 node service", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Done || in.Restore == nil && !in.nodeChanged() {
			return nil, nil
		}
		changes := []change.Change{change.StopContainers{Named: "router"}}
		if in.nodeChanged() {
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
		return append(changes, keepingNode(in.Host, settings.From, change.Unit{Verb: "restart", Name: in.Host.NodeUnit()}, change.AwaitOldNode{})...), nil
	},
}

var readmit = Step{Name: "readmit-node", Title: "Uncordon the node",
	Changes: func(in Input) ([]change.Change, error) {
		// A restored etcd has none of the upgrade's cordons.
		left := in.Restore == nil && in.Journal.Has(journal.Cordoned, "", in.Host.Kubelet.NodeName)
		if !singly(in) && !left {
			return nil, nil
		}
		return []change.Change{change.Uncordon{}}, nil
	},
}
