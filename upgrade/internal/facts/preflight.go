package facts

import (
	"net"
	"net/url"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
)

// Preflight holds the facts that only the checks need. They are read once for each plan, and only if its changes call for them.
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
	// MissingOnReturn maps each master that is rolled back to the missing files that its old configuration names.
	MissingOnReturn map[string][]Reference
	// Loopback maps masters to why their own kubeconfig does not work.
	Loopback map[string]error
	// Unreached says why a master cannot reach a kubelet, by node name and then by master.
	Unreached map[string]map[string]error
	// Supplies is keyed by host, and holds the hosts that have downloads left.
	Supplies map[string]*Supply
	// Returns is keyed by host, and holds the hosts on which a rollback installs stored packages.
	Returns map[string]*Return
	Gluster []PoolHealth
	// CRIOImages is keyed by host, and holds those whose storage is to be emptied.
	CRIOImages map[string]CRIOImages

	Namespaces []kube.Object
	// Workloads holds every workload that has a pod template of its own.
	Workloads []kube.Workload
	Requests  []kube.SigningRequest
	Served    []Served
	Admission Admission
	// Ahead is nil unless a master is to start.
	Ahead *Ahead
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
