package checks

import (
	"fmt"
	"maps"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Regrouping is what an operation needs that changes the node groups.
var Regrouping = []Check{WithAPI(unmanagedFollowers, undrained, editedRendered, droppedLabels)}

// GroupDrift is the check that names an edit of a ConfigMap which a run would undo.
const GroupDrift = "node-config-drift"

func droppedLabels(c *Checker) {
	if len(c.movedNodes())+len(c.markedNodes()) > 0 {
		NodeSelectors(c)
	}
}

// editedRendered finds the nodes that would leave a published ConfigMap which somebody has edited since.
func editedRendered(c *Checker) {
	for _, h := range c.movedNodes() {
		if live := c.API.ConfigMaps[h.ConfigMapName()]; facts.IsRendered(live) && !facts.AsPublished(live) {
			c.Refuse(GroupDrift, h, fmt.Sprintf("somebody has edited %s, which the node follows, and the rollout would undo that", h.ConfigMapName()),
				"carry the edit over in the group's edits, or give it up with --skip-check "+GroupDrift)
		}
	}
}

// undrained finds the moves that were begun without a drain and need one now, which their kubelets are not there to finish.
func undrained(c *Checker) {
	for _, h := range c.Where((*facts.Host).Moving) {
		node, move := c.NodeOf(h), c.Impact.On(h).Move
		if move != nil && len(move.Disruptive) > 0 && node != nil && !node.Spec.Unschedulable && c.NodeDown(h) && !c.SingleNode() {
			c.Refuse("node-undrained", h, "a run stopped while it moved the node without a drain, and these changes need one: "+Few(move.Disruptive),
				"apply the inventory without them first, or drain the node yourself")
		}
	}
}

// drift says how a node's file differs from the ConfigMap that it follows, or is empty.
func (c *Checker) drift(h *facts.Host) string {
	live, exists := c.API.ConfigMaps[h.ConfigMapName()]
	if h.Moving() || !exists || !h.NodeConverted() {
		return ""
	}
	keys := h.Differences(live)
	if len(keys) == 0 {
		return ""
	}
	return fmt.Sprintf("the node's file differs from its ConfigMap, %s, in %s", h.ConfigMapName(), Few(keys))
}

func driftThatIsLost(c *Checker) {
	for _, h := range c.Affected(func(e change.Effects) bool { return e.ConfigRewritten }) {
		if drift := c.drift(h); drift != "" {
			c.Refuse("node-drift", h, drift+", and the run would overwrite it",
				"see it with 'okdup diff'; carry it over in the group's edits, or give it up with --skip-check node-drift")
		}
	}
}

func driftThatStays(c *Checker) {
	for _, h := range c.Nodes() {
		if drift := c.drift(h); drift != "" && !c.Impact.On(h).ConfigRewritten {
			c.Warn("node-drift", h, drift, "carry it over in the group's edits: the sync pod overwrites the file when it next starts")
		}
	}
}

func unmanagedFollowers(c *Checker) {
	// A group is not written while one of its hosts is unread.
	unread := map[string]int{}
	for _, h := range c.Settings.Hosts {
		unread[c.GroupName(h)]++
	}
	for _, h := range c.Hosts {
		unread[c.GroupName(h.Host)]--
	}
	for _, group := range c.Groups() {
		live, exists := c.API.ConfigMaps[group.Name]
		if !exists || maps.Equal(live.Data, group.Data) || unread[group.Name] > 0 {
			continue
		}
		if names := c.UnlistedFollowers(live); len(names) > 0 {
			c.Refuse("unmanaged-followers", nil,
				fmt.Sprintf("these Nodes follow %s and are not in the inventory, so they would restart together when it is written: %s", group.Name, Few(names)),
				"add them to [nodes], or accept that with --skip-check unmanaged-followers")
		}
	}
}
