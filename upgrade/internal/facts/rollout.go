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
)

// This file tells how far a change to the node groups has come.

const (
	// RenderedLabel marks the ConfigMaps that carry a group's new configuration while it is rolled out.
	RenderedLabel = "okdup/rendered"
	// PreviousConfig is on a host for as long as its node has not proven a new configuration.
	PreviousConfig = host.StateDir + "/previous-config.json"
	VolumeConfig   = NodeDir + "/" + nodegroup.VolumeConfigKey
)

// RenderedName is the name under which a group's configuration is published before the group has it.
func RenderedName(group nodegroup.ConfigMap) string {
	const longestGroup = 230
	content, _ := json.Marshal(group.Data) // a map of strings
	sum := sha256.Sum256(content)
	return fmt.Sprintf("rendered-%s-%x", strings.TrimRight(group.Name[:min(len(group.Name), longestGroup)], ".-"), sum[:5])
}

// IsRendered reports whether okdup published the ConfigMap for a rollout.
func IsRendered(configMap kube.ConfigMap) bool { return configMap.Metadata.Labels[RenderedLabel] != "" }

// NodeFiles is what a node ran on.
type NodeFiles struct {
	APIVersion string `json:"apiVersion"`
	// Follows names the ConfigMap, and Files has its keys.
	Follows string            `json:"follows"`
	Files   map[string]string `json:"files"`
	// Labels is what the Node had already under the keys that the new configuration adds.
	Labels map[string]string `json:"labels,omitempty"`
}

// Settled is the last configuration that the node proved. It is the present one unless a move is under way.
func (h *Host) Settled() (NodeFiles, error) {
	if !h.Moving() {
		settled := NodeFiles{APIVersion: diag.APIVersion, Follows: h.Follows(), Files: map[string]string{nodegroup.NodeConfigKey: string(h.Files[NodeConfig].Content)}}
		if volumes := h.Files[VolumeConfig]; volumes.Exists() {
			settled.Files[nodegroup.VolumeConfigKey] = string(volumes.Content)
		}
		return settled, nil
	}
	var settled NodeFiles
	if err := json.Unmarshal(h.Files[PreviousConfig].Content, &settled); err != nil || settled.APIVersion != diag.APIVersion || settled.Follows == "" || settled.Files[nodegroup.NodeConfigKey] == "" {
		return NodeFiles{}, fmt.Errorf("%s is damaged or of a newer format; if the node is healthy, remove the file", PreviousConfig)
	}
	return settled, nil
}

// Moving reports whether the node was given a configuration that it has not proven.
func (h *Host) Moving() bool { return h.Files[PreviousConfig].Exists() }

// Followers lists the nodes that follow a ConfigMap, or would go back to it.
func (c *Cluster) Followers(name string) []*Host {
	return c.Where(func(h *Host) bool {
		settled, _ := h.Settled() // a damaged file is reported where the node is moved
		return h.Node && (h.Follows() == name || settled.Follows == name)
	})
}

// Staged reports whether a group's ConfigMap has to change, and nodes have to try the change first. That
// lasts until the ConfigMap is written, also once every node has left it.
func (c *Cluster) Staged(group nodegroup.ConfigMap) bool {
	live, exists := c.API.ConfigMaps[group.Name]
	return exists && !maps.Equal(live.Data, group.Data) && (slices.ContainsFunc(c.Hosts, func(h *Host) bool { return h.Group == group.Name }) || len(c.Followers(group.Name)) > 0)
}

// Destination is the ConfigMap from which a node should take its group's configuration for now.
func (c *Cluster) Destination(group nodegroup.ConfigMap) string {
	if c.Staged(group) {
		return RenderedName(group)
	}
	return group.Name
}

// Behind reports whether the node has yet to prove its group's configuration.
func (c *Cluster) Behind(h *Host, group nodegroup.ConfigMap) bool {
	return h.Moving() || !maps.Equal(c.API.ConfigMaps[h.Follows()].Data, group.Data)
}

// SyncRestartsKubelet reports whether the sync pods are openshift-ansible's, which end when their node
// changes ConfigMap and restart the kubelet as they start again.
func (api *API) SyncRestartsKubelet() bool { return api.RunsOnHeldNodes("sync") }

// UnusedRendered lists the published ConfigMaps that no node follows. A host that could not be read may follow any.
func (c *Cluster) UnusedRendered() []string {
	if len(c.Hosts) < len(c.Settings.Hosts) {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.API.ConfigMaps)), func(name string) bool {
		return !IsRendered(c.API.ConfigMaps[name]) || len(c.Followers(name)) > 0
	})
}
