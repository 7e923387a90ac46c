package nodegroup

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

// HostNeeds is what a node-config.yaml asks of its host.
type HostNeeds struct {
	// Files maps dotted keys to the files that they name, and that must exist.
	Files map[string]string
	// CPUPolicy is the CPU manager's, or empty if that is off. The kubelet does not start while CPUStateFile names another.
	CPUPolicy, CPUStateFile string
	// RootDirectory holds the pods' volumes.
	RootDirectory string

	maxPods, podsPerCore int
	reservations         []nodeconfig.Reservation
}

// Reserved is what the kubelet keeps from the pods, by resource.
func (n HostNeeds) Reserved() map[string]resource.Quantity {
	sums := map[string]resource.Quantity{}
	for _, r := range n.reservations {
		sum := r.Amount.DeepCopy()
		sum.Add(sums[r.Resource])
		sums[r.Resource] = sum
	}
	return sums
}

// PodLimit is how many pods a node with so many processors takes.
func (n HostNeeds) PodLimit(cores int) int {
	if n.podsPerCore > 0 {
		return min(n.maxPods, n.podsPerCore*cores)
	}
	return n.maxPods
}

// NeedsOf reads a node-config.yaml. One that cannot be read needs what an empty one does.
func NeedsOf(nodeYAML string) HostNeeds {
	document, _ := nodeconfig.Parse(nodeYAML)
	needs := HostNeeds{
		Files: nodeconfig.Files(document), CPUPolicy: nodeconfig.CPUPolicy(document), CPUStateFile: nodeconfig.CPUStateFile(document),
		RootDirectory: nodeconfig.RootDirectory(document),
	}
	needs.maxPods, needs.podsPerCore = nodeconfig.PodLimits(document)
	needs.reservations = nodeconfig.Reservations(document)
	return needs
}
