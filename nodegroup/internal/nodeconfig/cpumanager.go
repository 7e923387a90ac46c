package nodeconfig

import (
	"path"
	"slices"

	"github.com/okdup/okdup/internal/pyvalue"
)

// CPUPolicy is the policy that the kubelet's CPU manager runs with, or empty if that is switched off.
func CPUPolicy(document pyvalue.Value) string {
	kubelet := kubeletOf(document)
	switch {
	case !kubelet.gate("CPUManager", true):
		return ""
	case kubelet.last("cpu-manager-policy", "") == "static":
		return "static"
	}
	return "none"
}

// RootDirectory is where the kubelet keeps its pods' volumes, and its own state.
func RootDirectory(document pyvalue.Value) string {
	return resolved(kubeletOf(document).last("root-dir", textAt(document, "volumeDirectory")))
}

// CPUStateFile is where the CPU manager notes its policy.
func CPUStateFile(document pyvalue.Value) string {
	return path.Join(RootDirectory(document), "cpu_manager_state")
}

func lacksReservedCPU(document pyvalue.Value) bool {
	reservesCPU := func(r Reservation) bool { return r.Resource == "cpu" && !r.Amount.IsZero() }
	return CPUPolicy(document) == "static" && !slices.ContainsFunc(Reservations(document), reservesCPU)
}
