package facts

import (
	"cmp"
	"maps"
	"regexp"
	"strconv"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
)

// This file tells where each node stands by the cluster's own word: the inventory may be older or newer than the last run's.

var renderedName = regexp.MustCompile(`^rendered-(.+)-[0-9a-f]{10}$`)

func groupBehind(configMap string) string {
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
	return cmp.Or(groupBehind(h.Follows()), h.Group)
}

// Heading is the ConfigMap that a group is on its way to: the newest that was published for it, or else its own.
func (api *API) Heading(group string) (heading kube.ConfigMap, exists bool) {
	own, exists := api.ConfigMaps[group]
	heading, newest := own, -1
	for name, configMap := range api.ConfigMaps {
		// The API's versions are etcd's revisions, and nothing edits a published ConfigMap.
		revision, _ := strconv.Atoi(configMap.Metadata.ResourceVersion)
		if IsRendered(configMap) && groupBehind(name) == group && revision > newest {
			heading, newest, exists = configMap, revision, true
		}
	}
	if len(own.Data) > 0 && maps.Equal(own.Data, heading.Data) {
		return own, true
	}
	return heading, exists
}

// Differences lists the keys in which the node's files are not the ConfigMap's.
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
