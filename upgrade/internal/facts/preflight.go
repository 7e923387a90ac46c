package facts

import (
	"net"
	"net/url"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
)

// Preflight is what only the checks before a run need, and so is read once for each plan, as far as its changes call for it.
type Preflight struct {
	// Vitals is keyed by host, and lacks those that did not answer.
	Vitals map[string]host.Vitals
	// DropIns maps each unconverted master to what was added to the units that become pods.
	DropIns map[string]host.Files
	// NodeDropIns is the same for each unconverted node's unit.
	NodeDropIns map[string]host.Files
	// Drivers maps each containerized node to the FlexVolume drivers that its packages would not find.
	Drivers map[string][]string
	// MissingFiles maps each node to the files that it lacks, and would read at its next start.
	MissingFiles map[string][]string
	// MissingOnReturn maps each master that goes back to the files which its kept configuration names, and which are gone.
	MissingOnReturn map[string][]Reference
	// Loopback maps masters to why their own kubeconfig does not work.
	Loopback map[string]error
	// Unreached maps node names to the masters that cannot reach their kubelet, and those to the reason.
	Unreached map[string]map[string]error
	// Supplies is keyed by host, and holds those that are still to download. Returns holds those that get stored packages.
	Supplies map[string]*Supply
	Returns  map[string]*Return
	Gluster  []PoolHealth
	// CRIOImages is keyed by host, and holds those whose storage is to be emptied.
	CRIOImages map[string]CRIOImages

	Namespaces []kube.Object
	// Workloads holds all that have a pod template of their own.
	Workloads []kube.Workload
	Requests  []kube.SigningRequest
	Served    []Served
	Admission Admission
	// Err is why something could not be read.
	Err error
}

// APIName is the name by which an unconverted node will look for the API, or empty if it uses an address.
func (h *Host) APIName() string {
	if !h.Node || h.NodeConverted() {
		return ""
	}
	identity, err := h.BootstrapIdentity()
	if err != nil {
		return ""
	}
	server, err := url.Parse(identity.Server)
	if err != nil || net.ParseIP(server.Hostname()) != nil {
		return ""
	}
	return server.Hostname()
}
