package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// groupsInUse refuses what would restart every kubelet of a group at once.
func groupsInUse(j *judge) {
	followed := map[string]bool{}
	for _, h := range j.Nodes() {
		followed[h.Follows()] = true
		if h.Follows() != "" && h.Group != "" && h.Follows() != h.Group {
			j.refuse("node-group-in-use", h, fmt.Sprintf("the node follows %s, and okdup does not move a converted node to %s", h.Follows(), h.Group),
				"set its openshift_node_group_name to "+h.Follows())
		}
	}
	for _, group := range j.Groups {
		if live, exists := j.API.ConfigMaps[group.Name]; exists && followed[group.Name] && !maps.Equal(live.Data, group.Data) {
			j.refuse("node-group-in-use", nil, fmt.Sprintf("the inventory changes the group %s, and all of its converted nodes would restart at once", group.Name),
				"see the change with 'okdup diff', and take it out of the inventory")
		}
	}
}

func nodeConfigLosses(j *judge) {
	for _, h := range j.nodesToConvert() {
		group, defined := j.GroupOf(h)
		if !defined || h.Kubelet.ConfigPath != facts.NodeConfig {
			continue
		}
		lost := group.Losses(string(h.Files[facts.NodeConfig].Content))
		// Every group leaves dnsIP to the node, which then takes its own address.
		if ip := h.Kubelet.Config.Text(yamledit.At("dnsIP")); ip != "" && ip != "0.0.0.0" && !slices.Contains(h.Addresses, ip) {
			lost = append(lost, "dnsIP")
		}
		if len(lost) > 0 {
			j.refuse("node-config-loss", h, fmt.Sprintf("the group %s would drop or change these settings of the node: %s", group.Name, strings.Join(lost, ", ")),
				"add them to the group's edits in openshift_node_groups, or accept the loss with --skip-check node-config-loss")
		}
	}
}
