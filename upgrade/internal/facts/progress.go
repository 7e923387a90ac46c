package facts

import (
	"regexp"
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// This file tells from a host alone how far it has come, whether okdup or openshift-ansible took it there.

// NodeConverted reports whether the node has started at 3.10: the conversion removes
// node-config.yaml, and only the sync pod writes it again.
func (h *Host) NodeConverted() bool {
	return h.HasTargetPackages() && h.Follows() != "" && h.Files[NodeConfig].Exists()
}

// MasterConverted reports whether the master runs as static pods.
func (h *Host) MasterConverted() bool {
	return h.Files[APIManifest].Exists() && h.Files[ControllersManifest].Exists() && !h.Units[h.APIUnit()].Loaded()
}

// EtcdConverted reports whether the member runs as a static pod.
func (h *Host) EtcdConverted() bool {
	return h.Files[EtcdManifest].Exists() && !h.Units[h.EtcdUnit()].Loaded()
}

// Converted reports whether every role of the host has its 3.10 form. etcd on a host of its own
// stays a service.
func (h *Host) Converted() bool {
	return (!h.Node || h.NodeConverted()) && (!h.Master || h.MasterConverted() && (!h.Etcd || h.EtcdConverted()))
}

// Untouched reports whether nothing of the host has its 3.10 form. Excluders do not count.
func (h *Host) Untouched() bool {
	return !h.Node || !h.NodeConverted() && !h.NodeHalfway() && !h.Files[APIManifest].Exists() && !h.Files[EtcdManifest].Exists()
}

// NodeHalfway reports whether the node's conversion has begun and not ended.
func (h *Host) NodeHalfway() bool {
	return h.Node && !h.NodeConverted() && !h.unitBootstraps() && (h.Package("-node").Is(settings.To) || h.Follows() != "")
}

// bootstrapFlag matches a unit that has a 3.9 node fetch its credentials and configuration from the masters.
var bootstrapFlag = regexp.MustCompile(`(?m)^\s*ExecStart=.* start node .*--bootstrap`)

func (h *Host) unitBootstraps() bool {
	return bootstrapFlag.Match(h.Files[UnitFiles(h.NodeUnit())[0]].Content)
}

// BootstrapsAt39 reports whether the node was set up to follow a ConfigMap at 3.9 already. Its BOOTSTRAP_CONFIG_NAME
// is no sign of a conversion, which sets that only after the packages. A rollback passes through the same state.
func (h *Host) BootstrapsAt39() bool {
	return h.unitBootstraps() || h.Follows() != "" && host.Package{Version: h.NodeVersion()}.Is(settings.From)
}

// EtcdHalfway reports whether a master's member is neither a service nor a pod.
func (h *Host) EtcdHalfway() bool {
	return h.Master && h.Etcd && h.NodeConverted() && !h.EtcdConverted() && (!h.Units[h.EtcdUnit()].Running() || h.Files[EtcdManifest].Exists())
}

// MasterHalfway reports whether a master's services have begun to give way to pods.
func (h *Host) MasterHalfway() bool {
	if !h.Master || !h.NodeConverted() || h.MasterConverted() || h.Etcd && !h.EtcdConverted() {
		return false
	}
	return !h.Units[h.APIUnit()].Running() || !h.Files[Sysconfig(h.APIUnit())].Exists() || h.Files[APIManifest].Exists()
}

// PartWay reports whether a host was left in the middle of a turn.
func (c *Cluster) PartWay(h *Host) bool {
	return c.Journal.InAnyTurn(h.Name) || h.NodeHalfway() || h.EtcdHalfway() || h.MasterHalfway()
}

// MastersUntouched reports whether no master has been restarted or converted.
func (c *Cluster) MastersUntouched() bool {
	if c.Update != nil {
		return len(c.Journal.Begun()) == 0
	}
	return !slices.ContainsFunc(c.Masters(), func(h *Host) bool { return !h.Untouched() || c.Journal.EverInTurn(h.Name) })
}

// Job is the unit of a long command that an earlier run left running, or empty.
func (h *Host) Job() string {
	if i := slices.IndexFunc(host.Jobs, func(unit string) bool { return h.Units[unit].Running() }); i >= 0 {
		return host.Jobs[i]
	}
	return ""
}
