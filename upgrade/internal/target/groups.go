package target

import (
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Regrouping replaces the inventory's node groups and their members.
type Regrouping struct {
	Groups []nodegroup.ConfigMap
	// Members has each host's group. A host that it lacks stays as it is.
	Members map[string]string
	// Marks has the taints and labels that okdup is to keep on each host's Node. A Node that it lacks stays as it is.
	Marks map[string]nodegroup.Marks
}

// Groups are the ConfigMaps that the node groups should have.
func (v *View) Groups() []nodegroup.ConfigMap {
	if v.Regrouping != nil {
		return v.Regrouping.Groups
	}
	return v.InventoryGroups
}

// GroupName is the group that a host should be in.
func (v *View) GroupName(h *settings.Host) string {
	if v.Regrouping != nil {
		return v.Regrouping.Members[h.Name]
	}
	return h.Group
}

// GroupOf is the ConfigMap that a node should follow, if its group is defined.
func (v *View) GroupOf(h *facts.Host) (nodegroup.ConfigMap, bool) {
	groups, name := v.Groups(), v.GroupName(h.Host)
	if i := slices.IndexFunc(groups, func(group nodegroup.ConfigMap) bool { return group.Name == name }); i >= 0 {
		return groups[i], true
	}
	return nodegroup.ConfigMap{}, false
}

// Staged reports whether a group's ConfigMap has to change, and its nodes have to try the change on a rendered copy first.
// It stays true until the group's own ConfigMap is written, even after every node has moved to the copy.
func (v *View) Staged(group nodegroup.ConfigMap) bool {
	live, exists := v.API.ConfigMaps[group.Name]
	if !exists || maps.Equal(live.Data, group.Data) {
		return false
	}
	hasMembers := slices.ContainsFunc(v.Hosts, func(h *facts.Host) bool { return v.GroupName(h.Host) == group.Name })
	return hasMembers || len(v.Followers(group.Name)) > 0
}

// Destination is the ConfigMap from which a node should take its group's configuration for now.
func (v *View) Destination(group nodegroup.ConfigMap) string {
	if v.Staged(group) {
		return v.API.RenderedName(group)
	}
	return group.Name
}

// NodeConfig is a node-config.yaml that a node will start on.
type NodeConfig struct {
	Content string
	// Prefix, unless it is empty, starts the only keys that are read.
	Prefix string
}

// GroupConfig is the configuration of the node's group. It is empty if the group is not defined.
func (v *View) GroupConfig(h *facts.Host) NodeConfig {
	group, _ := v.GroupOf(h)
	return NodeConfig{Content: group.Data[nodegroup.NodeConfigKey]}
}

// FutureFiles maps each file that a node will read when the operation restarts it to the key that names the file.
func (v *View) FutureFiles(h *facts.Host) map[string]string {
	files := map[string]string{}
	for _, config := range v.NodeConfigs(v, h) {
		named := facts.NeedsOf(config.Content).Files
		for _, key := range slices.Sorted(maps.Keys(named)) {
			if strings.HasPrefix(key, config.Prefix) {
				files[named[key]] = key
			}
		}
	}
	return files
}

// FinalConfig is the node-config.yaml that a node ends on. It is empty if its group is not defined.
func (v *View) FinalConfig(h *facts.Host) string {
	configs := v.NodeConfigs(v, h)
	return configs[len(configs)-1].Content
}
