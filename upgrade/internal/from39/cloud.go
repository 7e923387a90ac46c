package from39

import (
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

const vSphere = "vsphere"

var vSphereRole = steps.Step{Name: "vsphere-role", Title: "Let the vSphere provider read the nodes", Recorded: true, Expected: steps.IfHostsNeedIt,
	Changes: func(in steps.Input) ([]change.Change, error) {
		used := slices.ContainsFunc(in.Masters(), func(h *facts.Host) bool { return h.RunsOn().Cloud == vSphere || h.ControlPlane.Cloud() == vSphere })
		if in.StepDone || !used {
			return nil, nil
		}
		objects, err := templates.VSphereAccess()
		var changes []change.Change
		for _, object := range objects {
			changes = append(changes, steps.Deploy(object)...)
		}
		return changes, err
	},
}

// nameVSphere gives a master the provider that its own node has: 3.10's controllers attach the volumes.
func nameVSphere(h *facts.Host, config *steps.YAMLEdits) {
	node := h.RunsOn()
	if node.Cloud != vSphere || h.ControlPlane.Cloud() != "" || !facts.SeenByPods(node.CloudConfig) {
		return
	}
	for _, key := range facts.MasterArguments {
		config.SetList(key+".cloud-provider", vSphere)
		config.SetList(key+".cloud-config", node.CloudConfig)
	}
}

// cloudMounts leaves out what is missing, for Docker would make a folder in its place.
func cloudMounts(h *facts.Host) []string {
	return slices.DeleteFunc(h.CloudFiles(), func(path string) bool { return h.Files[path].Kind != host.Regular })
}

// saveNode comes before a kubelet of another release can start, as it would at a reboot.
func saveNode(h *facts.Host) []change.Change {
	if !h.MayChangeID() {
		return nil
	}
	return []change.Change{change.SaveNode{}}
}

// keepingNode surrounds the changes that start the kubelet of another release, and wait for it.
func keepingNode(h *facts.Host, own *release.Release, start ...change.Change) []change.Change {
	if !h.MayChangeID() {
		return start
	}
	return slices.Concat([]change.Change{change.RemakeNode{Release: own}}, start, []change.Change{change.RestoreNode{Release: own}})
}
