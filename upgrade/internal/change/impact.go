package change

import (
	"cmp"
	"maps"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Impact is what a plan's changes do to the cluster. The checks of drains, restarts and losses follow from it, for every operation.
type Impact struct {
	hosts map[string]*Effects
	// Replaced holds the workloads that are rolled out.
	Replaced map[kube.WorkloadName]bool
	// BacksUp is set if etcd or a host is backed up, and Restores if etcd's data is replaced.
	BacksUp, Restores bool
}

// Effects is what a plan's changes do to one host.
type Effects struct {
	// Changed is set by any change but a backup.
	Changed bool
	// Drained is set if its pods are evicted. Out is set if they are out of service, evicted or not.
	Drained, Out bool
	// MayBeDead is set if the drain does not wait for a silent kubelet.
	MayBeDead bool
	// NodeStarts and MasterStarts are set if each starts on the configuration that the target gives it.
	NodeStarts, MasterStarts bool
	// MasterRestarts is set if a master starts again on the software and the settings that it has.
	MasterRestarts bool
	// MasterReturns is set if a master starts on the files that a rollback has put back.
	MasterReturns bool
	// Restarted is set if any service of the cluster starts on it, whatever its configuration.
	Restarted bool
	EtcdStops bool
	Rebooted  bool
	// ConfigRewritten is set if a sync pod writes the node's configuration afresh. Move is set if that configuration is a new one.
	ConfigRewritten bool
	Move            *nodegroup.Impact
	NetworkRenewed  bool
	RunsHooks       bool
	StoresPackages  bool
	// Marks is nil unless its Node's taints or labels are edited.
	Marks *nodegroup.MarkEdit
	// Wiped is set if CRI-O's storage is emptied.
	Wiped bool
	// Leaves is set if its Node is deleted for good.
	Leaves bool
	// Return is nil unless a rollback installs stored packages on it.
	Return *facts.Return

	filesPutBack bool
}

// On is what happens to a host.
func (i Impact) On(h *facts.Host) Effects {
	if effects := i.hosts[h.Name]; effects != nil {
		return *effects
	}
	return Effects{}
}

// Add records one change, on the cluster if h is nil. guard is true if its step is a safeguard, such as a backup.
func (i *Impact) Add(h *facts.Host, c Change, guard bool) {
	if i.hosts == nil {
		i.hosts = map[string]*Effects{}
		i.Replaced = map[kube.WorkloadName]bool{}
	}
	switch c := c.(type) {
	case PatchObject:
		i.Replaced[c.Ref.Workload()] = true
	case SetDaemonImage:
		i.Replaced[c.Ref.Workload()] = true
	case SnapshotEtcd, ArchiveConfig, KeepPackages:
		i.BacksUp = true
	case RestoreEtcd:
		i.Restores = true
	}
	if h == nil {
		return
	}
	if i.hosts[h.Name] == nil {
		i.hosts[h.Name] = &Effects{}
	}
	effects := i.hosts[h.Name]
	effects.add(h, c)
	effects.Changed = effects.Changed || !guard
	effects.Restarted = effects.Restarted || effects.NodeStarts || effects.MasterStarts
}

func (e *Effects) add(h *facts.Host, c Change) {
	switch c := c.(type) {
	case Drain:
		e.Drained, e.Out = true, true
		e.MayBeDead = c.MayBeDead
	case Unit:
		if c.Verb == "stop" && c.Name == h.NodeUnit() {
			e.Out = true
		}
	case Reboot:
		e.Rebooted, e.Out = true, h.Node
		e.EtcdStops = e.EtcdStops || h.Etcd
	case MoveNode:
		e.NodeStarts, e.ConfigRewritten = true, true
		if !c.Renames {
			e.Move = &c.Impact
			if len(c.Impact.Disruptive) > 0 && !h.Moving() {
				e.Out = true
			}
		}
	case MarkNode:
		e.Marks = &c.Planned
	case PresetConfig:
		e.ConfigRewritten, e.Move = true, &c.Impact
	case AdmitNode, ProveNode:
		e.NodeStarts = true
	case AwaitMasterPods, AwaitMasterBuild:
		e.MasterStarts = true
	case AwaitEtcdPod:
		e.EtcdStops, e.Restarted = true, true
	case RestartService:
		e.EtcdStops = e.EtcdStops || c.Service == facts.EtcdService
		e.MasterRestarts = e.MasterRestarts || c.Service == facts.MasterService
	case StartService:
		e.Restarted = true
		e.MasterRestarts = e.MasterRestarts || c.Service == facts.MasterService
	case AwaitOldNode:
		e.Restarted = true
	case AwaitMasterUnits:
		e.Restarted = true
		e.MasterReturns = e.filesPutBack
	case PutBack:
		e.filesPutBack = true
	case RenewNodePods:
		e.ConfigRewritten = true
	case RenewNetworkPods:
		e.NetworkRenewed, e.Out = true, true
	case Hook, TryAnsible:
		e.RunsHooks = true
	case DeleteNode:
		e.Leaves = true
	case WipeCRIO:
		e.Wiped = true
	case KeepPackages:
		e.StoresPackages = true
	case ReturnPackages:
		e.Return = cmp.Or(e.Return, &facts.Return{Install: host.Packages{}, Remove: host.Packages{}})
		maps.Copy(e.Return.Install, c.Install)
		maps.Copy(e.Return.Remove, c.Remove)
	}
}
