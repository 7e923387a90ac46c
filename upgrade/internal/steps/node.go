package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

var drain = Step{Name: "drain", Title: "Cordon and drain the node", ReadsAPI: true, Halfway: (*facts.Host).NodeHalfway, Hook: settings.NodePreDrainHook,
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if h.NodeConverted() {
			return nil, nil
		}
		// A cleaned yum cache or the kubelet's image collection may have undone the downloads.
		changes := append(downloadNodePackages(in), confirmImages(h, in.Images().Node, in.Images().Pod)...)
		if canPullAhead(h) {
			changes = slices.Concat(changes, []change.Change{change.PullImages{in.Images().Node, in.Images().Pod}}, pullBuildImages(in, "pod"))
		}
		if !in.SingleNode() {
			changes = append(changes, withPreDrainHook(in, evacuate(in))...)
		}
		return changes, nil
	},
}

func evacuate(in Input) []change.Change {
	h := in.Host
	// Pods may have stayed on a master, and without a kubelet they could never finish terminating.
	if h.Master && (h.Follows() != "" || !h.Units[h.NodeUnit()].Running()) {
		return []change.Change{change.Cordon{}}
	}
	return cordonAndDrain(in)
}

func cordonAndDrain(in Input) []change.Change {
	drain := in.carefulDrain()
	drain.MayBeDead = in.Host.NodeHalfway() || in.Update != nil && in.InTurn
	return []change.Change{change.Cordon{}, drain}
}

var stopNode = Step{Name: "stop-node", Title: "Stop the 3.9 node's services",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if h.Follows() != "" {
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

var updateNode = Step{Name: "update-node", Title: "Replace the node's packages with 3.10's",
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if h.NodeConverted() {
			return nil, nil
		}
		var changes []change.Change
		if !h.HasTargetPackages() {
			changes = append(changes, installNodePackages(in))
		}
		if h.SELinux {
			changes = append(changes, change.Exec("setsebool", "-P", "container_manage_cgroup", "on"))
		}
		if h.Packages["openvswitch"].Installed() && !h.KeepsOVS() {
			changes = append(changes, change.RemovePackage("openvswitch"))
		}
		return slices.Concat(changes, remove(h, facts.DockerSDNUnit), removeContainerParts(h)), nil
	},
}

var startNode = Step{Name: "start-node", Title: "Start the 3.10 node and approve its certificates", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		h := in.Host
		if h.NodeConverted() && !in.owed() {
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
		return slices.Concat(changes, keepingNode(h, settings.To,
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

var uncordon = Step{Name: "uncordon", Title: "Uncordon the node",
	Changes: func(in Input) ([]change.Change, error) {
		if in.NodeDone(in.Host) && !in.InTurn || in.SingleNode() {
			return nil, nil
		}
		return []change.Change{change.Uncordon{}}, nil
	},
}
