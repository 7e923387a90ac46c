package steps

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// Restoring is the one phase of "okdup restore".
const Restoring Phase = "restore"

const startEtcdName, masterBackName = "start-etcd", "start-master"

// RestorationStages give every member the snapshot while all are stopped, and then restart whatever remembers the other data.
// mend is what the API needs before the nodes come back.
func RestorationStages(mend []change.Change) []Stage {
	controlPlane := func(h *facts.Host) bool { return !h.PlainWorker() }
	mendAPI := Step{Name: "mend-nodes", Title: "Make up for the nodes that joined or left since", Changes: func(Input) ([]change.Change, error) { return mend, nil }}
	return []Stage{
		OnCluster(Restoring, If(Input.Restoring, SnapshotEtcd)),
		AllAtOnce(Restoring, "archive-config", EveryHost, ArchiveConfig),
		AllAtOnce(Restoring, "stage-snapshot", Members, If(Input.Restoring, pullEtcdctl), StageSnapshot),
		AllAtOnce(Restoring, "stop-control-plane", controlPlane, If(Input.Restoring, stopControlPlane)),
		AllAtOnce(Restoring, restoreEtcdName, Members, RestoreEtcd),
		AllAtOnce(Restoring, startEtcdName, controlPlane, once(startEtcd)),
		AllAtOnce(Restoring, "await-etcd", Members, once(AwaitService(change.AwaitService{Service: facts.EtcdService}))),
		AllAtOnce(Restoring, masterBackName, Masters, once(startMaster)),
		OnCluster(Restoring, once(mendAPI)),
		{ID: "restart-kubelet", Phase: Restoring, Pace: OneThenTogether, On: EveryNode, Steps: []Step{once(RestartNetwork), once(restartWatchers), once(RestartKubelet)}},
		AllAtOnce(Restoring, "clear-snapshot", Members, once(clearSnapshot)),
	}
}

// MastersBack reports whether a restore has proven every master on the restored data.
func MastersBack(c *facts.Cluster) bool {
	return !slices.ContainsFunc(c.Masters(), func(h *facts.Host) bool { return !c.Journal.Has(journal.StepDone, masterBackName, h.Name) })
}

// once has the journal keep a step from being repeated.
func once(step Step) Step {
	step.Recorded = true
	return If(func(in Input) bool { return !in.StepDone }, step)
}

// pullEtcdctl is for a member whose image only CRI-O has.
var pullEtcdctl = Step{Name: "pull-etcdctl", Title: "Give Docker the image whose etcdctl restores the data",
	Changes: func(in Input) ([]change.Change, error) {
		if image := in.Host.RestoreImage(); image != "" && in.Host.CRIO() {
			return []change.Change{change.PullIntoDocker{PullImages: []string{image}}}, nil
		}
		return nil, nil
	},
}

var stopControlPlane = Step{Name: "stop-control-plane", Title: "Stop the API, the controllers and etcd",
	Changes: func(in Input) (changes []change.Change, _ error) {
		h := in.Host
		if h.MasterConverted() {
			changes = append(changes, change.StopService{Service: facts.KubeletService})
		}
		if h.Master {
			changes = append(changes, change.StopService{Service: facts.MasterService})
		}
		if h.Etcd {
			changes = append(changes, change.StopService{Service: facts.EtcdService})
		}
		return changes, nil
	},
}

var startEtcd = Step{Name: startEtcdName, Title: "Start etcd, and the kubelets that run the control plane",
	Changes: func(in Input) (changes []change.Change, _ error) {
		h := in.Host
		// One that a reboot has started has the old data in its cache.
		if h.Master {
			changes = append(changes, change.StopService{Service: facts.MasterService})
		}
		if h.MasterConverted() {
			changes = append(changes, change.StartService{Service: facts.KubeletService})
		}
		if h.Etcd {
			changes = append(changes, change.StartService{Service: facts.EtcdService})
		}
		return changes, nil
	},
}

var startMaster = Step{Name: masterBackName, Title: "Start the API and the controllers, and prove them",
	Changes: func(Input) ([]change.Change, error) {
		return []change.Change{change.StartService{Service: facts.MasterService}, change.AwaitService{Service: facts.MasterService}}, nil
	},
}

var restartWatchers = Step{Name: "restart-watchers", Title: "Restart the routers and the service catalog",
	Changes: func(Input) ([]change.Change, error) { return []change.Change{change.RestartWatchers{}}, nil },
}

var clearSnapshot = Step{Name: "clear-snapshot", Title: "Delete the member's copy of the snapshot",
	Changes: func(in Input) ([]change.Change, error) {
		return []change.Change{change.Exec("rm", "-f", in.Restore.OnHost)}, nil
	},
}

// RecreateGroup makes the ConfigMap that a node follows from the node's own files.
func RecreateGroup(h *facts.Host) change.Change {
	config := strings.TrimSuffix(string(h.Files[facts.NodeConfig].Content), h.SyncedContent(""))
	group := nodegroup.ConfigMap{Name: h.ConfigMapName(), Data: map[string]string{nodegroup.NodeConfigKey: config}}
	if volumes := h.Files[facts.VolumeConfig]; volumes.Exists() {
		group.Data[nodegroup.VolumeConfigKey] = string(volumes.Content)
	}
	return change.CreateObject{Ref: kube.ConfigMaps.Ref(nodegroup.Namespace, group.Name), JSON: groupObject(group, nil)}
}
