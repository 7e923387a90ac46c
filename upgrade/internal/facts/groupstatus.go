package facts

import (
	"cmp"
	"maps"
	"regexp"
	"strconv"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
)

// This file works out each node's group and configuration from the cluster, not from the inventory, which may
// be older or newer than the one that the last run used.

var renderedName = regexp.MustCompile(`^rendered-(.+)-[0-9a-f]{10}$`)

// groupOfConfigMap is the group that a ConfigMap belongs to, whether it is the group's own or a rendered one.
func groupOfConfigMap(configMap string) string {
	if match := renderedName.FindStringSubmatch(configMap); match != nil {
		return match[1]
	}
	return configMap
}

// LiveGroup is the group that a node follows, or the inventory's if it follows none or could not be read.
func (h *Host) LiveGroup() string {
	if !h.Readable() {
		return h.Group
	}
	return cmp.Or(groupOfConfigMap(h.ConfigMapName()), h.Group)
}

// TargetConfigMap is the ConfigMap that a group's nodes are moving to: the newest rendered one, or else the group's own.
func (api *API) TargetConfigMap(group string) (heading kube.ConfigMap, exists bool) {
	own, exists := api.ConfigMaps[group]
	heading = own
	newest := -1
	for name, configMap := range api.ConfigMaps {
		// The API's versions are etcd's revisions, and nothing edits a published ConfigMap.
		revision, _ := strconv.Atoi(configMap.Metadata.ResourceVersion)
		if IsRendered(configMap) && groupOfConfigMap(name) == group && revision > newest {
			heading = configMap
			newest = revision
			exists = true
		}
	}
	if len(own.Data) > 0 && maps.Equal(own.Data, heading.Data) {
		return own, true
	}
	return heading, exists
}

// Differences lists the keys in which the node's files differ from the ConfigMap.
func (h *Host) Differences(configMap kube.ConfigMap) []string {
	files := map[string]string{nodegroup.NodeConfigKey: string(h.Files[NodeConfig].Content)}
	if volumes := h.Files[VolumeConfig]; volumes.Exists() {
		files[nodegroup.VolumeConfigKey] = string(volumes.Content)
	}
	if maps.Equal(files, configMap.Data) {
		return nil
	}
	return nodegroup.ImpactOf(files, configMap.Data).Keys
}
