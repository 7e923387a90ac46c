package from39

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// groupsInUse refuses what would restart every kubelet of a group at once.
func groupsInUse(c *checks.Checker) {
	followed := map[string]bool{}
	for _, h := range c.Nodes() {
		followed[h.ConfigMapName()] = true
		if h.ConfigMapName() != "" && h.Group != "" && h.ConfigMapName() != h.Group {
			c.Refuse("node-group-in-use", h, fmt.Sprintf("the node follows %s, and okdup moves a converted node to %s only once the upgrade is over", h.ConfigMapName(), h.Group),
				"set its openshift_node_group_name to "+h.ConfigMapName())
		}
	}
	for _, group := range c.Groups() {
		if live, exists := c.API.ConfigMaps[group.Name]; exists && followed[group.Name] && !maps.Equal(live.Data, group.Data) {
			c.Refuse("node-group-in-use", nil, fmt.Sprintf("the inventory changes the group %s, and all of its converted nodes would restart at once", group.Name),
				"see the change with 'okdup diff', and keep it for after the upgrade, when okdup rolls it out node by node")
		}
	}
}

func nodeConfigLosses(c *checks.Checker) {
	for _, h := range nodesToConvert(c) {
		group, defined := c.GroupOf(h)
		if !defined || h.Kubelet.ConfigPath != facts.NodeConfig {
			continue
		}
		lost := group.Losses(c.Present(h))
		if len(lost) > 0 {
			c.Refuse("node-config-loss", h, fmt.Sprintf("the group %s would drop or change these settings of the node: %s", group.Name, strings.Join(lost, ", ")),
				"give the group these labels and edits, as 'okdup groups suggest' does, or accept the loss with --skip-check node-config-loss")
		}
	}
}

// retiredNodeSettings says what the bootstrap copy and the suggested groups leave out.
func retiredNodeSettings(c *checks.Checker) {
	hosts := map[string][]string{}
	for _, h := range nodesToConvert(c) {
		for _, setting := range retiredSettings.Of(facts.WithoutNodeIdentity(h.Files[h.Kubelet.ConfigPath].Content)) {
			hosts[setting] = append(hosts[setting], h.Name)
		}
	}
	for _, setting := range slices.Sorted(maps.Keys(hosts)) {
		c.Warn("node-config-retired", nil, fmt.Sprintf("3.10 does not start with %s, so the upgrade takes that from %s", setting, checks.Few(hosts[setting])),
			"none: 3.10 behaves without it as 3.9 did with it")
	}
}

var retiredSettings = memo.New(func(config string) []string { return nodegroup.Node{Config: config}.Retired() })

func looseLabels(c *checks.Checker) {
	hosts := map[string][]string{}
	for _, h := range nodesToConvert(c) {
		if group, defined := c.GroupOf(h); defined && h.Kubelet.ConfigPath == facts.NodeConfig {
			node := c.Present(h)
			node.Config = facts.WithoutNodeIdentity([]byte(node.Config))
			for _, label := range group.LooseLabels(node) {
				hosts[label] = append(hosts[label], h.Name)
			}
		}
	}
	var labels []string
	for _, label := range slices.Sorted(maps.Keys(hosts)) {
		labels = append(labels, fmt.Sprintf("%s (%s)", label, checks.Few(hosts[label])))
	}
	if len(labels) > 0 {
		c.Warn("loose-labels", nil, "no group carries these labels, which stay only until a Node is made anew: "+checks.Few(labels), "'okdup groups suggest' gives groups that carry them")
	}
}
