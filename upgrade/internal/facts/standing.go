package facts

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

// Unsettled reports whether a run has begun with the host and not finished.
func (g *Glance) Unsettled(h *Host) bool {
	return g.Journal.InAnyTurn(h.Name) || h.Readable() && (h.Moving() || !g.AtLast() && g.PartWay(h))
}

// HalfUpgraded reports whether some nodes have left 3.9, and not all have arrived at 3.10.
func (g *Glance) HalfUpgraded() bool {
	return g.Upgrading() && slices.ContainsFunc(g.Hosts, func(h *Host) bool { return !h.Untouched() })
}

// AtWork is false for a run that only takes a backup, or has yet to make its first change.
func (g *Glance) AtWork() bool {
	return g.Run != nil && g.Run.Command != "backup" && g.Journal.Operation() != ""
}

// InHand reports whether a live run is at work on the host, which may so be down.
func (g *Glance) InHand(h *Host) bool {
	return g.AtWork() && (g.Unsettled(h) || g.Journal.Rollback() != nil)
}

// NodesByHost has the Node of each host that has one. That of a host that could not be read is found by name or address.
func (g *Glance) NodesByHost() map[string]*kube.Node {
	nodes, known := map[string]*kube.Node{}, map[string]*kube.Node{}
	if g.API == nil {
		return nodes
	}
	for i := range g.API.Nodes {
		for _, address := range g.API.Nodes[i].Status.Addresses {
			known[address.Address] = &g.API.Nodes[i]
		}
	}
	maps.Copy(known, g.API.nodeByName)
	for _, h := range g.Unread {
		short, _, _ := strings.Cut(h.Name, ".")
		for _, name := range []string{short, h.Connection.Address, h.Name, h.NameOverride} {
			if node := known[strings.ToLower(name)]; node != nil && h.Node {
				nodes[h.Name] = node
			}
		}
	}
	for _, h := range g.Nodes() {
		if node := g.NodeOf(h); node != nil {
			nodes[h.Name] = node
		}
	}
	return nodes
}

// Unmanaged names the Nodes that belong to no host of the inventory.
func (g *Glance) Unmanaged() []string {
	if g.API == nil {
		return nil
	}
	left := maps.Clone(g.API.nodeByName)
	for _, node := range g.NodesByHost() {
		delete(left, node.Metadata.Name)
	}
	return slices.Sorted(maps.Keys(left))
}

// Builds maps each build of the node's package, or image, to the hosts that have it.
func (c *Cluster) Builds() map[string][]string {
	builds := map[string][]string{}
	for _, h := range c.Nodes() {
		if build := h.nodeBuild(); build != "" {
			builds[build] = append(builds[build], h.Name)
		}
	}
	return builds
}

func (h *Host) nodeBuild() string {
	return cmp.Or(h.Build(), h.NodeVersion())
}
