package steps

import (
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// This file has what a node's turn needs more where the node changes its release.

var presetConfig = Step{Name: "preset-config", Title: "Give the node a configuration that its next kubelet accepts", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Leaves == nil {
			return nil, nil
		}
		// One release's kubelet can die on another's state file. It holds nothing once the node is drained.
		needs := facts.NeedsOf(in.FinalConfig(in.Host))
		changes := []change.Change{change.RemoveFiles{needs.CPUStateFile}}
		move, needed, err := moveOf(in.View, in.Host)
		if needed {
			changes = append(changes, change.PresetConfig{MoveNode: in.moveChange(move)})
		}
		return changes, err
	},
}

var settleConfig = Step{Name: "settle-config", Title: "Keep the node on that configuration", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Leaves == nil {
			return nil, nil
		}
		move, needed, err := moveOf(in.View, in.Host)
		if !needed {
			return nil, err
		}
		return []change.Change{change.SettleConfig{MoveNode: in.moveChange(move)}}, err
	},
}

// awaitStaticPods waits for a master's pods, all of which a kubelet of another release starts anew.
func awaitStaticPods(in Input) (waits []change.Change) {
	h := in.Host
	if in.Leaves == nil || !h.Master {
		return nil
	}
	if h.Etcd {
		waits = append(waits, change.AwaitEtcdPod{})
	}
	// The API is the first to come, and the last to go back.
	api := in.Release
	if in.Leaves.After(in.Release) && !in.MasterDone(h) {
		api = in.Leaves
	}
	return append(waits, change.AwaitMasterPods{Release: api})
}

// ReviveMasters starts the kubelet of a master whose node's turn was cut short while no API is left. The turn then
// goes on as usual. The steps have that turn's names, so that a saved plan covers them.
func ReviveMasters(phase Phase) Stage {
	stranded := func(in Input) bool { return in.API == nil && inNodeTurn(in) }
	steps := When(stranded, returnKubelet, fitConfig, replaceCRIO, startKubelet)
	return Stage{ID: "revive-master", Phase: phase, Pace: OneByOne, On: Masters, Urgent: (*facts.Host).APIDown, Steps: steps}
}

func inNodeTurn(in Input) bool { return in.Journal.Has(journal.TurnBegun, nodeBuildID, in.Host.Name) }

// returnKubelet is for a rollback, since the newer kubelet may be what keeps the API down.
var returnKubelet = Step{Name: "replace-build", Title: "Replace the node's packages", Expected: IfHostsNeedIt,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Release.After(in.Leaves) || in.HasPackages(in.Host) {
			return nil, nil
		}
		stop := change.Unit{Verb: "stop", Name: in.Host.NodeUnit()}
		return append([]change.Change{stop}, installStored(oldNodePackages(in))...), nil
	},
}

// fitConfig renames the flags that the kubelet would die on. Without the API, the group's configuration is not known.
var fitConfig = Step{Name: presetConfig.Name, Title: presetConfig.Title, Expected: IfHostsNeedIt,
	Changes: func(in Input) ([]change.Change, error) {
		kubelet := in.Host.Release()
		if in.Leaves.After(in.Release) {
			kubelet = in.Release
		}
		present := string(in.Host.Files[facts.NodeConfig].Content)
		if kubelet == nil || kubelet.NodeGroups == nil || present == "" || nodegroup.Accepts(kubelet, present) {
			return nil, nil
		}
		carried, findings := nodegroup.CarryTo(kubelet, map[string]string{nodegroup.NodeConfigKey: present})
		content := carried[nodegroup.NodeConfigKey]
		if content == present {
			return nil, findings.Err()
		}
		return []change.Change{change.WriteFile{Path: facts.NodeConfig, Content: []byte(content), Mode: 0o600, Edits: []string{"use the flags of " + kubelet.Name}}}, nil
	},
}

var startKubelet = Step{Name: proveNewName, Title: "Start the kubelet, and wait for the master's pods", Expected: IfHostsNeedIt,
	Changes: func(in Input) ([]change.Change, error) {
		unit := change.Unit{Verb: "start", Name: in.Host.NodeUnit(), Background: true}
		return append([]change.Change{change.Exec("systemctl", "daemon-reload"), unit}, awaitStaticPods(in)...), nil
	},
}
