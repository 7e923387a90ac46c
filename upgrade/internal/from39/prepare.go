package from39

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// saveSCCs keeps, in a form that oc takes back, what reconciling the constraints may undo.
var saveSCCs = steps.Step{Name: "save-sccs", Title: "Save the security context constraints", Guard: true, ReadsAPI: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		if first := in.FirstMaster(); first.Files[facts.SavedSCCs].Exists() || !in.MastersUntouched() {
			return nil, nil
		}
		return []change.Change{change.SaveOutput{Path: facts.SavedSCCs, Args: facts.OC("get", "scc", "-o", "yaml")}}, nil
	},
}

// It is a guard, and so is repeated if days pass between preparing and the control plane's turn.
// A master that Docker does not serve has no 3.10 program yet, and is tried just before it stops.
var tryMasterConfig = steps.Step{Name: "try-master-config", Title: "Have 3.10 validate the master's future configuration", Guard: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		if !in.MastersUntouched() || !steps.CanPullAhead(in.Host) {
			return nil, nil
		}
		config, err := futureMasterConfig(in)
		if err != nil {
			return nil, err
		}
		trial := change.TryMasterConfig{Image: in.Images().ControlPlane}
		// The copies that the pods will read are not made yet.
		for i, move := range in.Host.Moves() {
			if move.To != "" {
				inside := fmt.Sprintf("/okdup/%d-%s", i, path.Base(move.To))
				config.SetText(move.Key, inside)
				trial.Volumes = append(trial.Volumes, move.Path+":"+inside)
			}
		}
		trial.Config, err = steps.ForTrial(in.Host, config)
		return []change.Change{trial}, err
	},
}

var download = steps.Download(func(in steps.Input) []change.Change {
	h := in.Host
	packages := steps.DownloadNodePackages(in, runtimePackages(h), removedPackages(in)...)
	if !steps.CanPullAhead(h) {
		return append(packages, confirmImages(h, in.Images().Node, in.Images().Pod)...)
	}
	return append(packages, steps.PullImages(in)...)
})

// removedPackages lists what the upgrade uninstalls while the host is out of service.
func removedPackages(in steps.Input) (names []string) {
	h := in.Host
	if h.Packages["openvswitch"].Installed() && !h.KeepsOVS() {
		names = append(names, "openvswitch")
	}
	if h.Master && h.Package("-master").Installed() {
		names = append(names, in.Settings.Prefix+"-master")
	}
	return names
}

// migrateEarly finds objects that cannot be migrated while nothing is down yet, and leaves the
// migration in the outage window little to write.
var migrateEarly = steps.Step{Name: "migrate-early", Title: "Migrate stored objects with the 3.9 client", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		begun := slices.ContainsFunc(in.Masters(), func(h *facts.Host) bool { return h.Package("-clients").Is(release.V310.Name) })
		if in.StepDone || begun {
			return nil, nil
		}
		return steps.Migrate(in.Settings.MigrateBefore), nil
	},
}

var nodeGroups = steps.NodeGroups("Create the node groups' ConfigMaps", func(_ steps.Input, live kube.ConfigMap, group nodegroup.ConfigMap) bool {
	return maps.Equal(live.Data, group.Data)
})

// tryNodeConfigs is a guard, and so also runs when a later phase is asked for with an inventory that has changed.
var tryNodeConfigs = steps.TryNodeConfigs(func(in steps.Input) []*facts.Host {
	return in.Where(func(h *facts.Host) bool { return h.Node && !h.NodeConverted() })
}, firstConfig)

// firstConfig is the bootstrap copy. What keeps a node from having one is reported by the step that writes it.
func firstConfig(in steps.Input) []byte {
	_, content, err := bootstrapCopy(in)
	if err != nil {
		return nil
	}
	return content
}

// tryOnMasters tries the workers' configurations where CRI-O runs every node, since 3.10's programs then first come with the masters' packages.
var tryOnMasters = steps.Step{Name: "try-for-workers", Title: "Have OpenShift validate the workers' new configurations", Expected: steps.IfHostsNeedIt,
	Changes: func(in steps.Input) ([]change.Change, error) {
		masters := in.Masters()
		hasDocker := slices.ContainsFunc(masters, func(h *facts.Host) bool { return !h.CRIO() })
		if hasDocker || slices.ContainsFunc(masters, (*facts.Host).MasterConverted) {
			return nil, nil
		}
		return tryNodeConfigs.Changes(in)
	},
}
