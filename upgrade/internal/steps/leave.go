package steps

import (
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// LeaveTurn is the stage in which nodes are removed. The Node goes last, since a kubelet that still ran would register it again.
func LeaveTurn(on func(*facts.Host) bool) Stage {
	turn := []Step{AfterDatabasesReady(drainToLeave), ifStillDrained(retireHost), deleteNode, awaitEvicted(drainToLeave)}
	return Stage{ID: "leave", Phase: Nodes, Pace: OneByOne, On: on, Steps: turn, NeedsAPI: true}
}

var drainToLeave = Step{Name: "drain", Title: "Cordon and drain the node", ReadsAPI: true, Hook: settings.NodePreDrainHook,
	Changes: func(in Input) ([]change.Change, error) {
		if in.NodeOf(in.Host) == nil || in.Host.Standing() == facts.Removed {
			return nil, nil
		}
		return in.Evacuate(Evacuation{Hook: true, MayBeDead: true}), nil
	},
}

var retireHost = Step{Name: "retire-host", Title: "Stop the kubelet for good, and take its credentials",
	Changes: func(in Input) (changes []change.Change, _ error) {
		h := in.Host
		if h.Retired() && !in.Journal.InAnyTurn(h.Name) {
			return nil, nil
		}
		// The note comes first, so that a host without its credentials never passes for a node.
		changes = []change.Change{overwrite(facts.StandingFile, in.StandingNote(facts.Removed), 0o600, "a note that the host is removed")}
		if h.Units[h.NodeUnit()].Loaded() {
			changes = append(changes, change.Unit{Verb: "disable", Name: h.NodeUnit()}, change.Unit{Verb: "stop", Name: h.NodeUnit()}, change.StopNodePods{})
		}
		return append(changes, change.TakeCredentials{}), nil
	},
}

var deleteNode = Step{Name: "delete-node", Title: "Delete the Node", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.NodeOf(in.Host) == nil {
			return nil, nil
		}
		return []change.Change{change.DeleteNode{Name: in.Host.Kubelet.NodeName}}, nil
	},
}

// DeleteLostNodes deletes Nodes whose machines okdup cannot reach.
func DeleteLostNodes(nodes []*kube.Node) Step {
	return Step{Name: "delete-lost-nodes", Title: "Delete the Nodes whose machines are gone", ReadsAPI: true,
		Changes: func(in Input) (changes []change.Change, _ error) {
			for _, node := range nodes {
				if name := node.Metadata.Name; in.API.Node(name) != nil {
					changes = append(changes, change.DeleteNode{Name: name, Lost: true})
				}
			}
			return changes, nil
		},
	}
}

// DeleteRemovedNodes follows a restore of etcd, which brings back the Nodes of hosts that were removed since.
func DeleteRemovedNodes(names []string) Step {
	return Step{Name: "delete-removed-nodes", Title: "Delete the Nodes of the removed hosts again",
		Changes: func(Input) (changes []change.Change, _ error) {
			for _, name := range names {
				changes = append(changes, change.DeleteNode{Name: name})
			}
			return changes, nil
		},
	}
}
