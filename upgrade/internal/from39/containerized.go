package from39

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// unhookFromDocker keeps a containerized node's stopped units from starting again with Docker.
func unhookFromDocker(h *facts.Host) (changes []change.Change) {
	for _, unit := range []string{h.NodeUnit(), "openvswitch"} {
		if h.InDocker(unit) && (unit != "openvswitch" || !h.KeepsOVS()) {
			changes = append(changes, change.Unit{Verb: "disable", Name: unit})
		}
	}
	return changes
}

// removeContainerParts follows the packages that take their place.
func removeContainerParts(h *facts.Host) []change.Change {
	if !h.Containerized() {
		return nil
	}
	paths := h.ContainerUnitFiles()
	if h.KeepsOVS() {
		paths = slices.DeleteFunc(paths, func(path string) bool { return path == facts.UnitFiles("openvswitch")[0] })
	}
	if h.Master {
		paths = slices.Concat(paths, facts.CopiedPrograms)
	}
	return []change.Change{change.RemoveFiles(paths)}
}

// retireEtcdContainer masks the stopped unit, which a containerized API would start again.
func retireEtcdContainer(h *facts.Host) []change.Change {
	if h.EtcdUnit() != facts.EtcdContainer {
		return nil
	}
	return append(steps.RemoveFiles(h, facts.EtcdContainerUnit), change.Unit{Verb: "mask", Name: facts.EtcdContainer})
}

// hadEtcdContainer also holds while the unit's file is still to be put back.
func hadEtcdContainer(in steps.Input) bool {
	return in.Host.EtcdUnit() == facts.EtcdContainer || slices.Contains(in.Inspection().Touched, facts.EtcdContainerUnit)
}

// oldEtcdUnit is the service that a rollback brings back.
func oldEtcdUnit(in steps.Input) string {
	if hadEtcdContainer(in) {
		return facts.EtcdContainer
	}
	return "etcd"
}
