package from39

import (
	"slices"

	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// nodeSideEffects is what the packages, the kubelet and its pods change when a node is converted.
func nodeSideEffects(h *facts.Host) change.Remember {
	return change.Remember{
		Paths: slices.Concat(platformSideEffects(h), withRPMCopies(facts.Sysconfig(h.NodeUnit())), withRPMCopies(facts.Sysconfig("openvswitch")), []string{
			facts.CNIConfig, facts.NodeConfig, facts.NodeKubeconfig, facts.NodeClientCA, facts.NodeCertificates, facts.PodsDir,
			facts.NodeDir + "/volume-config.yaml", facts.NodeDir + "/tmp", "/etc/origin/openvswitch",
			facts.RegistryTrust + "/node-client-ca.crt", facts.RegistryTrust + "/client-ca.crt",
			facts.NeedsOf(string(h.Files[facts.NodeConfig].Content)).CPUStateFile,
		}),
		Units: []string{h.NodeUnit(), "openvswitch", "dnsmasq", "NetworkManager"},
	}
}

func withRPMCopies(path string) []string { return []string{path, path + ".rpmnew", path + ".rpmsave"} }

var drain = steps.Step{Name: "drain", Title: "Cordon and drain the node", ReadsAPI: true, Hook: settings.NodePreDrainHook,
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if h.NodeConverted() {
			return nil, nil
		}
		// A cleaned yum cache or the kubelet's image collection may have undone the downloads.
		changes := append(steps.DownloadNodePackages(in, runtimePackages(h)), confirmImages(h, in.Images().Node, in.Images().Pod)...)
		if steps.CanPullAhead(h) {
			changes = slices.Concat(changes, []change.Change{change.PullImages{in.Images().Node, in.Images().Pod}}, steps.PullBuildImages(in, "pod"))
		}
		// Pods may have stayed on a master.
		stopped := h.Master && (h.ConfigMapName() != "" || !h.Units[h.NodeUnit()].Running())
		return append(changes, in.Evacuate(steps.Evacuation{Hook: true, MayBeDead: h.NodeHalfway(), CordonOnly: stopped})...), nil
	},
}

var stopNode = steps.Step{Name: "stop-node", Title: "Stop the 3.9 node's services",
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if h.ConfigMapName() != "" {
			return nil, nil
		}
		var changes []change.Change
		// Once the node is stopped, the API may be down with its Docker.
		if h.Units[h.NodeUnit()].Running() {
			changes = saveNode(h)
		}
		changes = append(changes, nodeSideEffects(h), change.Unit{Verb: "stop", Name: h.NodeUnit()})
		if h.Units["openvswitch"].Loaded() && !h.KeepsOVS() {
			changes = append(changes, change.Unit{Verb: "stop", Name: "openvswitch"})
		}
		// With 3.9's file still there, the new kubelet would report Ready before it has a network.
		stale := change.RemoveFiles{facts.CNIConfig}
		if h.CRIO() {
			stale = append(stale, crioSDNConfig)
		}
		return append(append(changes, unhookFromDocker(h)...), stale), nil
	},
}

var updateNode = steps.Step{Name: "update-node", Title: "Replace the node's packages with 3.10's",
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if h.NodeConverted() {
			return nil, nil
		}
		var changes []change.Change
		if !h.HasPackagesOf(in.Release) {
			changes = append(changes, steps.InstallNodePackages(in))
		}
		if h.SELinux {
			changes = append(changes, change.Exec("setsebool", "-P", "container_manage_cgroup", "on"))
		}
		if h.Packages["openvswitch"].Installed() && !h.KeepsOVS() {
			changes = append(changes, change.RemovePackage("openvswitch"))
		}
		return slices.Concat(changes, steps.RemoveFiles(h, facts.DockerSDNUnit), removeContainerParts(h)), nil
	},
}

var startNode = steps.Step{Name: "start-node", Title: "Start the 3.10 node and approve its certificates", Recorded: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if h.NodeConverted() && !in.Pending() {
			return nil, nil
		}
		changes := []change.Change{change.Exec("systemctl", "daemon-reload")}
		for _, unit := range []string{"NetworkManager", "dnsmasq", h.NodeUnit()} {
			// A container's unit is disabled by the time that this runs.
			if h.Units[unit].FileState != "enabled" || h.InDocker(unit) {
				changes = append(changes, change.Unit{Verb: "enable", Name: unit})
			}
		}
		// Such pods took over when the 3.9 service stopped, and removing its packages then took their plug-ins away.
		if in.API != nil && h.SDN() && in.API.RunsOnHeldNodes("sdn") {
			changes = append(changes, change.DeleteNodePods{Sets: h.DaemonSets()[1:]})
		}
		// A conversion that stopped may have left the state of the bootstrap copy's policy.
		if needs := groupNeeds(in); needs.CPUPolicy == "static" {
			changes = append(changes, change.DropCPUState{File: needs.CPUStateFile, Policy: needs.CPUPolicy})
		}
		changes = append(changes, change.Unit{Verb: "start", Name: "NetworkManager"}, change.Unit{Verb: "restart", Name: "dnsmasq"})
		return slices.Concat(changes, keepingNode(h, in.Release,
			change.ReleaseNode{},
			// The kubelet may not report that it is ready before its certificate is approved.
			change.Unit{Verb: "start", Name: h.NodeUnit(), Background: true},
			change.AdmitNode{},
			// This proves, before pods return, that the node also starts from its group's configuration.
			change.Unit{Verb: "restart", Name: h.NodeUnit()},
			change.AdmitNode{Restarted: true},
		)), nil
	},
}

var holdNodes = steps.Step{Name: "hold-nodes", Title: "Keep 3.10's pods off each node until its turn", ReadsAPI: true,
	Changes: func(in steps.Input) ([]change.Change, error) {
		begun := map[string]bool{}
		for _, h := range in.Nodes() {
			begun[h.Kubelet.NodeName] = h.ConfigMapName() != ""
		}
		var names change.HoldNodes
		// Nodes that the inventory lacks are held too.
		for _, node := range in.API.Nodes {
			_, held := node.Metadata.Labels[templates.HoldLabel]
			if !held && !node.Runs(release.V310.Kubernetes) && !begun[node.Metadata.Name] {
				names = append(names, node.Metadata.Name)
			}
		}
		if len(names) == 0 {
			return nil, nil
		}
		return []change.Change{names}, nil
	},
}
