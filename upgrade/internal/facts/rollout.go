package facts

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/templates"
)

// This file tells how far a change to the node groups has come.

const (
	// RenderedLabel marks the ConfigMaps that carry a group's new configuration while it is rolled out.
	RenderedLabel = "okdup/rendered"
	// PreviousConfig is on a host for as long as its node has not proven a new configuration.
	PreviousConfig = host.StateDir + "/previous-config.json"
	VolumeConfig   = NodeDir + "/" + nodegroup.VolumeConfigKey
)

// RenderedName is the name under which a group's new configuration is published during a rollout.
// It skips a name whose ConfigMap somebody has edited.
func (api *API) RenderedName(group nodegroup.ConfigMap) string {
	const longestGroup = 230
	prefix := "rendered-" + strings.TrimRight(group.Name[:min(len(group.Name), longestGroup)], ".-")
	var name string
	for _, suffix := range renderedSuffixes(group.Data) {
		name = prefix + suffix
		if live, exists := api.ConfigMaps[name]; !exists || maps.Equal(live.Data, group.Data) {
			break
		}
	}
	return name
}

// renderedSuffixes are the endings that the name of some content can have, in the order in which they are tried.
func renderedSuffixes(data map[string]string) []string {
	content, _ := json.Marshal(data) // a map of strings
	sum := sha256.Sum256(content)
	var suffixes []string
	for part := range slices.Chunk(sum[:30], 5) {
		suffixes = append(suffixes, fmt.Sprintf("-%x", part))
	}
	return suffixes
}

// AsPublished reports whether a rendered ConfigMap still has the content that its name stands for.
func AsPublished(configMap kube.ConfigMap) bool {
	endsName := func(suffix string) bool { return strings.HasSuffix(configMap.Metadata.Name, suffix) }
	return slices.ContainsFunc(renderedSuffixes(configMap.Data), endsName)
}

// RecordOf is okdup's note, on a group's ConfigMap, of the values that the inventory gave.
func RecordOf(configMap kube.ConfigMap) string {
	return configMap.Metadata.Annotations[nodegroup.RecordAnnotation]
}

// LastGoodGroup is the group of the node's last known good configuration, or empty.
func (h *Host) LastGoodGroup() string {
	settled, _ := h.LastGoodConfig() // a damaged file is reported where the node is moved
	return groupOfConfigMap(settled.Follows)
}

// Runs reports whether the node's file is what the sync pod makes of a ConfigMap.
func (h *Host) Runs(configMap kube.ConfigMap) bool {
	return h.SyncedContent(configMap.Data[nodegroup.NodeConfigKey]) == string(h.Files[NodeConfig].Content)
}

// UnlistedFollowers names the Nodes that run a ConfigMap's configuration, but belong to no host that was read.
// It goes by the sync pod's checksum, since okdup cannot read such a host.
func (c *Cluster) UnlistedFollowers(configMap kube.ConfigMap) (names []string) {
	listed := c.NodesAside()
	for _, h := range c.Nodes() {
		listed[h.Kubelet.NodeName] = true
	}
	config := configMap.Data[nodegroup.NodeConfigKey]
	for _, node := range c.API.Nodes {
		name := node.Metadata.Name
		sum := node.Metadata.Annotations[ChecksumAnnotation]
		if !listed[name] && (sum == checksum(config) || sum == checksum(config+"nodeName: "+name+"\n")) {
			names = append(names, name)
		}
	}
	return names
}

// IsRendered reports whether okdup published the ConfigMap for a rollout.
func IsRendered(configMap kube.ConfigMap) bool { return configMap.Metadata.Labels[RenderedLabel] != "" }

// NodeFiles is a node's configuration, as PreviousConfig stores it.
type NodeFiles struct {
	APIVersion string `json:"apiVersion"`
	// Follows names the ConfigMap, and Files has its keys.
	Follows string            `json:"follows"`
	Files   map[string]string `json:"files"`
	// Labels holds the Node's earlier values of the labels that the new configuration sets.
	Labels map[string]string `json:"labels,omitempty"`
}

// LastGoodConfig is the node's last known good configuration. That is the present one, unless a move is under way.
func (h *Host) LastGoodConfig() (NodeFiles, error) {
	if !h.Moving() {
		files := map[string]string{nodegroup.NodeConfigKey: string(h.Files[NodeConfig].Content)}
		settled := NodeFiles{APIVersion: diag.APIVersion, Follows: h.ConfigMapName(), Files: files}
		if volumes := h.Files[VolumeConfig]; volumes.Exists() {
			settled.Files[nodegroup.VolumeConfigKey] = string(volumes.Content)
		}
		return settled, nil
	}
	var settled NodeFiles
	err := json.Unmarshal(h.Files[PreviousConfig].Content, &settled)
	if err != nil || settled.APIVersion != diag.APIVersion || settled.Follows == "" || settled.Files[nodegroup.NodeConfigKey] == "" {
		return NodeFiles{}, fmt.Errorf("%s is damaged or of a newer format; if the node is healthy, remove the file", PreviousConfig)
	}
	return settled, nil
}

// Moving reports whether the node was given a configuration that it has not proven.
func (h *Host) Moving() bool { return h.Files[PreviousConfig].Exists() }

// Followers lists the nodes that follow a ConfigMap, or would go back to it.
func (c *Cluster) Followers(name string) []*Host {
	return c.Where(func(h *Host) bool {
		if !h.Node {
			return false
		}
		settled, _ := h.LastGoodConfig() // a damaged file is reported where the node is moved
		return h.ConfigMapName() == name || settled.Follows == name
	})
}

// NeedsConfig reports whether the node has yet to prove its group's configuration.
func (c *Cluster) NeedsConfig(h *Host, group nodegroup.ConfigMap) bool {
	return h.Moving() || !maps.Equal(c.API.ConfigMaps[h.ConfigMapName()].Data, group.Data)
}

// SyncRestartsKubelet reports whether the sync pods are openshift-ansible's, which end when their node
// changes ConfigMap and restart the kubelet as they start again.
func (api *API) SyncRestartsKubelet() bool {
	set, exists := api.DaemonSets[NodeDaemonSets[0].Name]
	return exists && !set.Spec.Template.Spec.SetsVariable(templates.SyncVariable)
}

// UnusedRendered lists the published ConfigMaps that no node follows. A host that could not be read may follow any.
func (c *Cluster) UnusedRendered() []string {
	if !c.AllRead() {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.API.ConfigMaps)), func(name string) bool {
		return !IsRendered(c.API.ConfigMaps[name]) || len(c.Followers(name)) > 0 || len(c.UnlistedFollowers(c.API.ConfigMaps[name])) > 0
	})
}
