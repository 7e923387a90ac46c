package facts

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
)

// This file tells from a host's own state whether it is converted: 3.9's services, or static pods and a node group.

// NodeConverted reports whether the node has started at 3.10: the conversion removes
// node-config.yaml, and only the sync pod writes it again.
func (h *Host) NodeConverted() bool {
	own := h.Release()
	return own.After(release.Oldest) && h.HasPackagesOf(own) && h.ConfigMapName() != "" && h.Files[NodeConfig].Exists()
}

// MasterConverted reports whether the master runs as static pods.
func (h *Host) MasterConverted() bool {
	return h.Files[APIManifest].Exists() && h.Files[ControllersManifest].Exists() && !h.Units[h.APIUnit()].Loaded()
}

// BetweenForms reports whether a master has a later release's programs, and would start them as the oldest's services.
func (h *Host) BetweenForms() bool {
	return h.Master && h.Release() != release.Oldest && !h.MasterConverted()
}

// EtcdConverted reports whether the member runs as a static pod.
func (h *Host) EtcdConverted() bool {
	return h.Files[EtcdManifest].Exists() && !h.Units[h.EtcdUnit()].Loaded()
}

// Converted reports whether every role of the host has its 3.10 form. etcd on a host of its own
// stays a service.
func (h *Host) Converted() bool {
	if h.Node && !h.NodeConverted() {
		return false
	}
	if !h.Master {
		return true
	}
	return h.MasterConverted() && (!h.Etcd || h.EtcdConverted())
}

// NodeHalfway reports whether the node's conversion has begun and not ended.
func (h *Host) NodeHalfway() bool {
	if !h.Node || h.NodeConverted() || h.UnitBootstraps() {
		return false
	}
	hasNewPackage := release.Of(h.Package("-node").Version).After(release.Oldest)
	return hasNewPackage || h.ConfigMapName() != ""
}

// bootstrapFlag matches a unit that has a 3.9 node fetch its credentials and configuration from the masters.
var bootstrapFlag = regexp.MustCompile(`(?m)^\s*ExecStart=.* start node .*--bootstrap`)

// UnitBootstraps reports whether the node's unit starts a 3.9 node with --bootstrap.
func (h *Host) UnitBootstraps() bool {
	unit := h.Files[UnitFiles(h.NodeUnit())[0]].Content
	return bytes.Contains(unit, []byte("--bootstrap")) && bootstrapFlag.Match(unit)
}

// Job is the unit of a long command that an earlier run left running, or empty.
func (h *Host) Job() string {
	if i := slices.IndexFunc(host.Jobs, func(unit string) bool { return h.Units[unit].Running() }); i >= 0 {
		return host.Jobs[i]
	}
	return ""
}
