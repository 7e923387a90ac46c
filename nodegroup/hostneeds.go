package nodegroup

import (
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

// HostNeeds is what a node-config.yaml asks of the host's disk.
type HostNeeds struct {
	// Files maps dotted keys to the files that they name, and that must exist.
	Files map[string]string
	// CPUPolicy is the CPU manager's, or empty if that is off. The kubelet does not start while CPUStateFile names another.
	CPUPolicy, CPUStateFile string
}

// NeedsOf reads a node-config.yaml. One that cannot be read needs what an empty one does.
func NeedsOf(nodeYAML string) HostNeeds {
	document, _ := nodeconfig.Parse(nodeYAML)
	return HostNeeds{Files: nodeconfig.Files(document), CPUPolicy: nodeconfig.CPUPolicy(document), CPUStateFile: nodeconfig.CPUStateFile(document)}
}
