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
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Rollout is one run's part of a change to the node groups, on a cluster whose upgrade is over.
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
	// Abandoned has the labels that an interrupted move to another configuration may have added.
	Abandoned map[string]string
	// Handed has the labels that the group no longer gives, and that the host now asks for itself.
	Handed map[string]string
}

// Drains reports whether the node's pods have to leave first.
func (m Move) Drains() bool { return len(m.Impact.Disruptive) > 0 }

// PlanRollout works out the moves of the chosen hosts. A group is not finished while a node that is not chosen,
// or was not read, may still follow its ConfigMap.
func PlanRollout(c *target.View, chosen func(*facts.Host) bool) Rollout {
	r := Rollout{staged: map[string]bool{}, finished: map[string]bool{}, chosen: chosen}
	if c.API == nil {
		return r
	}
	read := map[*settings.Host]bool{}
	for _, h := range c.Hosts {
		read[h.Host] = true
	}
	for _, group := range c.Groups() {
		unread := slices.ContainsFunc(c.Settings.Hosts, func(h *settings.Host) bool { return c.GroupName(h) == group.Name && !read[h] })
		live, exists := c.API.ConfigMaps[group.Name]
		r.staged[group.Name] = c.Staged(group)
		unchanged := !exists || maps.Equal(live.Data, group.Data)
		leftOut := func(h *facts.Host) bool { return !chosen(h) }
		r.finished[group.Name] = unchanged || !unread && !slices.ContainsFunc(c.Followers(group.Name), leftOut)
	}
	for _, h := range c.Nodes() {
		move, needed, _ := moveOf(c, h)
		if needed && chosen(h) {
			r.Moves = append(r.Moves, move)
		}
	}
	return r
}

func moveOf(c *target.View, h *facts.Host) (move Move, needed bool, err error) {
	group, defined := c.GroupOf(h)
	if !defined || !c.NeedsConfig(h, group) {
		return Move{}, false, nil
	}
	settled, err := h.LastGoodConfig()
	move = Move{Host: h, Impact: nodegroup.ImpactOf(settled.Files, group.Data)}
	wanted, _ := c.WantedMarks(h)
	move.handOver(wanted.Labels)
	if tried, exists := c.API.ConfigMaps[h.ConfigMapName()]; exists && err == nil && h.ConfigMapName() != settled.Follows {
		interrupted := nodegroup.ImpactOf(settled.Files, tried.Data)
		move.Impact.Network = move.Impact.Network || interrupted.Network
		move.Abandoned = interrupted.Added
		maps.DeleteFunc(move.Abandoned, func(key, _ string) bool {
			_, set := move.Impact.Added[key]
			return set
		})
	}
	return move, true, err
}

// handOver keeps a label whose value stays on the Node throughout, so that no DaemonSet takes its pod away.
func (m *Move) handOver(hostLabels map[string]string) {
	m.Handed = map[string]string{}
	for key, wanted := range hostLabels {
		old, dropped := m.Impact.Dropped[key]
		if dropped {
			m.Handed[key] = old
		}
		if dropped && old == wanted {
			delete(m.Impact.Dropped, key)
		}
	}
}

// ArchiveBeforeMove is ArchiveConfig for the hosts that a rollout changes.
var ArchiveBeforeMove = Step{Name: ArchiveAll.Name, Title: ArchiveAll.Title, Recorded: true, Guard: true, ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		group, defined := in.GroupOf(in.Host)
		if in.StepDone || !defined || !in.NeedsConfig(in.Host, group) && in.Host.ConfigMapName() == group.Name {
			return nil, nil
		}
		return ArchiveAll.Changes(in)
	},
}

// Publish creates the rendered ConfigMaps that the nodes move to.
func (r Rollout) Publish() Step { return r.PublishFor(EveryNode) }

// PublishFor is Publish for some of the nodes.
func (r Rollout) PublishFor(on func(*facts.Host) bool) Step {
	return Step{Name: "publish-config", Title: "Publish each new configuration under a name of its own", ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			var changes []change.Change
			for _, group := range in.Groups() {
				name := in.Destination(group)
				_, exists := in.API.ConfigMaps[name]
				ofGroup := func(m Move) bool { return on(m.Host) && in.GroupName(m.Host.Host) == group.Name }
				if exists || name == group.Name || !slices.ContainsFunc(r.Moves, ofGroup) {
					continue
				}
				metadata := map[string]any{"labels": map[string]string{facts.RenderedLabel: "true"}}
				object := groupObject(nodegroup.ConfigMap{Name: name, Data: group.Data}, metadata)
				changes = append(changes, change.CreateObject{Ref: kube.ConfigMaps.Ref(nodegroup.Namespace, name), JSON: object})
			}
			return changes, nil
		},
	}
}

var moveNode = Step{Name: "move-node", Title: "Move the node to the new configuration, and see that it works", ReadsAPI: true,
	Changes: func(in Input) ([]change.Change, error) {
		move, needed, err := moveOf(in.View, in.Host)
		if !needed || err != nil {
			return nil, err
		}
		group, _ := in.GroupOf(in.Host)
		settled, err := in.Host.LastGoodConfig()
		// If only the ConfigMap's name has to change, this is an interrupted switchBack, and that step finishes it.
		if maps.Equal(in.API.ConfigMaps[settled.Follows].Data, group.Data) && in.Destination(group) == group.Name && settled.Follows != group.Name {
			return nil, err
		}
		return []change.Change{in.moveChange(move)}, err
	},
}

func (in Input) moveChange(move Move) change.MoveNode {
	group, _ := in.GroupOf(in.Host)
	settled, _ := in.Host.LastGoodConfig() // moveOf has reported a damaged file
	return change.MoveNode{
		To: in.Destination(group), Data: group.Data, Group: group.Name,
		From: settled, Impact: move.Impact, Abandoned: move.Abandoned, NetworkPod: in.Host.NetworkSet().Name,
	}
}

func (r Rollout) writeGroups() Step {
	return Step{Name: "write-groups", Title: "Write each group's own ConfigMap, now that no node follows it", ReadsAPI: true,
		Changes: func(in Input) ([]change.Change, error) {
			var changes []change.Change
			for _, group := range in.Groups() {
				live := in.API.ConfigMaps[group.Name]
				if r.staged[group.Name] && r.finished[group.Name] && !maps.Equal(live.Data, group.Data) {
					changes = append(changes, change.WriteGroup{MergeObject: mergeGroup(live, group)})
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
			settled, err := h.LastGoodConfig()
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
				return facts.IsRendered(in.API.ConfigMaps[h.ConfigMapName()]) && r.chosen(h) && (r.finished[group.Name] || in.NeedsConfig(h, group))
			}
			ends := func(group nodegroup.ConfigMap) bool { return r.finished[group.Name] && in.Staged(group) }
			if len(in.UnusedRendered()) == 0 && !slices.ContainsFunc(in.Nodes(), left) && !slices.ContainsFunc(in.Groups(), ends) {
				return nil, nil
			}
			return []change.Change{change.DeleteRendered{}}, nil
		},
	}
}

// TryConfigs has OpenShift validate the configurations that the nodes move to.
func (r Rollout) TryConfigs() Step {
	return TryNodeConfigs(func(Input) (hosts []*facts.Host) {
		for _, move := range r.Moves {
			hosts = append(hosts, move.Host)
		}
		return hosts
	}, nil)
}

// Moving is the stages that bring the nodes to their groups' configuration. No node sees a configuration before one
// has proven it, and a group's own ConfigMap changes only while none follows it.
func (r Rollout) Moving(v *target.View) []Stage {
	before, inTurn := r.marking(true)
	marking := OneAtATime(Nodes, before.Name, EveryNode, before)
	return append([]Stage{marking}, r.movingWhere(v, Nodes, EveryNode, hookedTurn(inTurn))...)
}

// MovingBack is Moving for a rollback, which runs no hooks and reboots nothing.
func (r Rollout) MovingBack(v *target.View) []Stage {
	before, inTurn := r.marking(false)
	marking := OneAtATime(Rollback, before.Name, EveryNode, before)
	return append([]Stage{marking}, r.movingWhere(v, Rollback, EveryNode, plainTurn(inTurn))...)
}

// MovingTheRest is Moving for an operation whose turns move each node that changes its release.
func (r Rollout) MovingTheRest(v *target.View, phase Phase) []Stage {
	changesRelease := map[string]bool{}
	for _, h := range v.Nodes() {
		changesRelease[h.Name] = !v.NodeDone(h) || v.Journal.Has(journal.TurnBegun, nodeBuildID, h.Name)
	}
	return r.movingWhere(v, phase, func(h *facts.Host) bool { return !changesRelease[h.Name] }, plainTurn())
}

func (r Rollout) movingWhere(v *target.View, phase Phase, moves func(*facts.Host) bool, turn []Step) []Stage {
	moving := byGroup(v, phase, moveID, turn...)
	for i, stage := range moving {
		moving[i].On = func(h *facts.Host) bool { return stage.On(h) && moves(h) }
	}
	return slices.Concat(
		moving,
		[]Stage{OnCluster(phase, r.writeGroups())},
		byGroup(v, phase, "switch-back", r.switchBack()),
		[]Stage{OnCluster(phase, r.deleteRendered())},
	)
}

// byGroup takes one group after another. The first node of each goes alone, and so do all masters.
func byGroup(v *target.View, phase Phase, id string, steps ...Step) []Stage {
	var stages []Stage
	for _, group := range v.Groups() {
		member := func(h *facts.Host) bool { return h.Node && v.GroupName(h.Host) == group.Name }
		workers := Stage{ID: id, Phase: phase, Pace: Rolling, On: func(h *facts.Host) bool { return member(h) && !h.Master }, Steps: steps}
		stages = append(stages, workers, OneAtATime(phase, id, func(h *facts.Host) bool { return member(h) && h.Master }, steps...))
	}
	return stages
}

const moveID = "drain-for-config"

// MovesBegun reports whether the journal's operation has begun to move any node.
func MovesBegun(log journal.State) bool { return slices.Contains(log.Begun(), moveID) }
