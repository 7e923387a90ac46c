package facts

import (
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
)

// Quick is a light look at a cluster in any state. Of a worker it knows only what host.Glance reads, and
// its API holds only the Nodes, the node groups' ConfigMaps and the control plane's pods.
type Quick struct {
	// Cluster holds the hosts that could be read, and Unread the others.
	*Cluster
	Unread []*Host
	// Run describes the run that holds the lock, or is empty.
	Run      string
	Requests []kube.SigningRequest
	// Kubelets has each node's own certificates, by host.
	Kubelets map[string][]Certificate
}

// AtWork reports whether a run holds the lock and has begun to make changes.
func (q *Quick) AtWork() bool { return q.Run != "" && q.Journal.Open() }

// PlainWorker reports whether the host is a node, and nothing else.
func (h *Host) PlainWorker() bool { return !h.Master && !h.Etcd }

// NodesByHost maps host names to their Nodes. An unreadable host is matched by its name or address.
func (q *Quick) NodesByHost() map[string]*kube.Node {
	nodes := map[string]*kube.Node{}
	if q.API == nil {
		return nodes
	}
	for _, h := range q.Unread {
		if node := q.API.LikelyNode(h.Host); node != nil && h.Node {
			nodes[h.Name] = node
		}
	}
	for _, h := range q.Nodes() {
		if node := q.NodeOf(h); node != nil {
			nodes[h.Name] = node
		}
	}
	return nodes
}

// Unmanaged names the Nodes that belong to no host of the inventory.
func (q *Quick) Unmanaged() []string {
	if q.API == nil {
		return nil
	}
	left := maps.Clone(q.API.nodeByName)
	for _, node := range q.NodesByHost() {
		delete(left, node.Metadata.Name)
	}
	for name := range q.NodesAside() {
		delete(left, name)
	}
	return slices.Sorted(maps.Keys(left))
}

// KubeletCertificates lists the kubelet's rotated certificates once the node follows a ConfigMap, and its 3.9 ones until then.
func (h *Host) KubeletCertificates(files map[string][]byte) (certificates []Certificate) {
	if h.ConfigMapName() != "" {
		return rotatedCertificates(func(path string) []byte { return files[path] })
	}
	for _, file := range []string{OldServingCertificate, strings.TrimSuffix(h.OldKubeconfig(), ".kubeconfig") + ".crt"} {
		if end, found := expiryOf(files[file]); found {
			certificates = append(certificates, Certificate{Path: file, End: end})
		}
	}
	return certificates
}

// CertificatesOf lists every certificate that the host uses.
func (q *Quick) CertificatesOf(h *Host) []Certificate {
	if h.PlainWorker() {
		return q.Kubelets[h.Name]
	}
	return slices.Concat(h.Certificates(), q.Kubelets[h.Name])
}

// Pending lists the certificate requests that nobody has answered.
func (q *Quick) Pending() []kube.SigningRequest {
	return slices.DeleteFunc(slices.Clone(q.Requests), func(r kube.SigningRequest) bool { return !r.Pending() })
}
