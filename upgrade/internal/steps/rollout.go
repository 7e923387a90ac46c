package steps

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Rollout is a change to the node groups of a cluster whose upgrade is over, as far as some hosts take it.
type Rollout struct {
	// Moves lists the hosts that have a configuration to prove.
	Moves []Move
	// staged names the groups whose change nodes have to try first, and finished those whose own ConfigMap
	// has its configuration by the end of the run.
	staged, finished map[string]bool
	chosen           func(*facts.Host) bool
}

// Move is one node's way to its group's configuration.
type Move struct {
	Host   *facts.Host
	Impact nodegroup.Impact
}

// Drains reports whether the node's pods have to leave first.
func (m Move) Drains() bool { return len(m.Impact.Disruptive) > 0 }

// PlanRollout holds a group back from its end while a node that is not chosen still follows its ConfigMap.
func PlanRollout(c *facts.Cluster, chosen func(*facts.Host) bool) Rollout {
	r := Rollout{staged: map[string]bool{}, finished: map[string]bool{}, chosen: chosen}
	if c.API == nil {
		return r
	}
	read := map[*settings.Host]bool{}
	for _, h := range c.Hosts {
		read[h.Host] = true
	}
	for _, group := range c.Groups {
		unread := slices.ContainsFunc(c.Settings.Hosts, func(h *settings.Host) bool { return h.Group == group.Name && !read[h] })
		live, exists := c.API.ConfigMaps[group.Name]
		r.staged[group.Name] = c.Staged(group)
		r.finished[group.Name] = !exists || maps.Equal(live.Data, group.Data) ||
			!unread && !slices.ContainsFunc(c.Followers(group.Name), func(h *facts.Host) bool { return !chosen(h) })
	}
	for _, h := range c.Nodes() {
		if move, needed, _ := moveOf(c, h); needed && chosen(h) {
			r.Moves = append(r.Moves, move)
		}
	}
	return r
}

func moveOf(c *facts.Cluster, h *facts.Host) (move Move, needed bool, err error) {
	group, defined := c.GroupOf(h)
	if !defined || !c.Behind(h, group) {
		return Move{}, false, nil
	}
	settled, err := h.Settled()
	return Move{Host: h, Impact: nodegroup.ImpactOf(settled.Files, group.Data)}, true, err
}

// byGroup takes one group after another. The first node of each goes alone, and so do all masters.
func byGroup(c *facts.Cluster, steps ...Step) []Stage {
	var stages []Stage
	for _, group := range c.Groups {
		in := func(h *facts.Host) bool { return h.Node && h.Group == group.Name }
		stages = append(stages,
			rolling(Nodes, func(h *facts.Host) bool { return in(h) && !h.Master }, steps...),
			oneByOne(Nodes, func(h *facts.Host) bool { return in(h) && h.Master }, steps...))
	}
	return stages
}

// at310 keeps a step that installs something of 3.10's away from a 3.11 cluster.
func at310(step Step) Step {
	changes := step.Changes
	step.Changes = func(in Input) ([]change.Change, error) {
		if in.AtLast() {
			return nil, nil
		}
		return changes(in)
	}
	return step
}

// missingDaemonSets leaves a complete set alone, whoever made it and however it updates.
var missingDaemonSets = Step{Name: daemonSets.Name, Title: daemonSets.Title, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		for _, ref := range in.FirstMaster().DaemonSets() {
			if _, exists := in.API.DaemonSets[ref.Name]; !exists {
				return daemonSets.Changes(in)
			}
		}
		return nil, nil
	},
}

var archiveBeforeMove = Step{Name: archiveAll.Name, Title: archiveAll.Title, Recorded: true, Guard: true, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		group, defined := in.GroupOf(in.Host)
		if in.Done || !defined || !in.Behind(in.Host, group) && in.Host.Follows() == group.Name {
			return nil, nil
		}
		return archiveAll.Changes(in)
	},
}

func (r Rollout) publish() Step {
	return Step{Name: "publish-config", Title: "Publish each new configuration under a name of its own", ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			var changes []change.Change
			for _, group := range in.Groups {
				name := in.Destination(group)
				if _, exists := in.API.ConfigMaps[name]; exists || name == group.Name || !slices.ContainsFunc(r.Moves, func(m Move) bool { return m.Host.Group == group.Name }) {
					continue
				}
				object := groupObject(nodegroup.ConfigMap{Name: name, Data: group.Data}, map[string]any{"labels": map[string]string{facts.RenderedLabel: "true"}})
				changes = append(changes, change.CreateObject{Ref: kube.ConfigMaps.Ref(nodegroup.Namespace, name), JSON: object})
			}
			return changes, nil
		},
	}
}

var drainForConfig = Step{Name: "drain-for-config", Title: "Cordon and drain the node, since running pods would suffer from the change", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		move, needed, err := moveOf(in.Cluster, in.Host)
		if !needed || !move.Drains() || in.Host.Moving() || in.SingleNode() {
			return nil, err
		}
		return cordonAndDrain(in), err
	},
}

var moveNode = Step{Name: "move-node", Title: "Move the node to the new configuration, and see that it works", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		move, needed, err := moveOf(in.Cluster, in.Host)
		if !needed || err != nil {
			return nil, err
		}
		group, _ := in.GroupOf(in.Host)
		settled, err := in.Host.Settled()
		// A switch back to the group's name that was cut short is finished as such.
		if maps.Equal(in.API.ConfigMaps[settled.Follows].Data, group.Data) && in.Destination(group) == group.Name && settled.Follows != group.Name {
			return nil, err
		}
		return []change.Change{change.MoveNode{To: in.Destination(group), Data: group.Data, Group: group.Name, From: settled, Impact: move.Impact, NetworkPod: in.Host.NetworkSet().Name}}, err
	},
}

var uncordonAfterMove = Step{Name: uncordon.Name, Title: uncordon.Title, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		drains, err := drainForConfig.Changes(in)
		if len(drains) == 0 && !in.Journal.Has(journal.Cordoned, "", in.Host.Kubelet.NodeName) {
			return nil, err
		}
		return []change.Change{change.Uncordon{}}, err
	},
}

func (r Rollout) writeGroups() Step {
	return Step{Name: "write-groups", Title: "Write each group's own ConfigMap, now that no node follows it", ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			var changes []change.Change
			for _, group := range in.Groups {
				if live := in.API.ConfigMaps[group.Name]; r.staged[group.Name] && r.finished[group.Name] && !maps.Equal(live.Data, group.Data) {
					changes = append(changes, change.WriteGroup{MergeObject: updateGroup(live, group)})
				}
			}
			return changes, nil
		},
	}
}

func (r Rollout) switchBack() Step {
	return Step{Name: "switch-back", Title: "Switch the node back to its group's own ConfigMap", ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			h := in.Host
			group, defined := in.GroupOf(h)
			settled, err := h.Settled()
			// Before the moves, this is a forecast of where they will leave the node.
			after := settled.Follows
			if defined && !maps.Equal(in.API.ConfigMaps[after].Data, group.Data) {
				after = in.Destination(group)
			}
			if !defined || !r.finished[group.Name] || after == group.Name {
				return nil, err
			}
			return []change.Change{change.MoveNode{To: group.Name, Data: group.Data, From: settled, Renames: true}}, err
		},
	}
}

func (r Rollout) deleteRendered() Step {
	return Step{Name: "delete-rendered", Title: "Delete the published configurations that are no longer used", ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			left := func(h *facts.Host) bool {
				group, _ := in.GroupOf(h)
				return facts.IsRendered(in.API.ConfigMaps[h.Follows()]) && r.chosen(h) && (r.finished[h.Group] || in.Behind(h, group))
			}
			ends := func(group nodegroup.ConfigMap) bool { return r.finished[group.Name] && in.Staged(group) }
			if len(in.UnusedRendered()) == 0 && !slices.ContainsFunc(in.Nodes(), left) && !slices.ContainsFunc(in.Groups, ends) {
				return nil, nil
			}
			return []change.Change{change.DeleteRendered{}}, nil
		},
	}
}
