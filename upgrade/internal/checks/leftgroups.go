package checks

import (
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// GroupLeft is the check that names a group which only the cluster still has.
const GroupLeft = "node-group-left"

// LeftGroups only reports: a host that okdup does not know may yet start on such a ConfigMap.
func LeftGroups(c *Checker) {
	defined := c.Settings.Groups.Names()
	for _, name := range slices.Sorted(maps.Keys(c.API.ConfigMaps)) {
		live := c.API.ConfigMaps[name]
		if live.Data[nodegroup.NodeConfigKey] == "" || facts.IsRendered(live) || slices.Contains(defined, name) {
			continue
		}
		followers := c.UnlistedFollowers(live)
		for _, h := range c.Followers(name) {
			followers = append(followers, h.Name)
		}
		message := fmt.Sprintf("the inventory has no group %s, and the cluster still has its ConfigMap", name)
		remove := fmt.Sprintf("oc delete configmap -n %s %s", nodegroup.Namespace, name)
		if len(followers) > 0 {
			c.Warn(GroupLeft, nil, message+", which these nodes follow: "+Few(followers), "define the group again; or once they have moved to another: "+remove)
			continue
		}
		c.Warn(GroupLeft, nil, message, "define the group again; or if no host is to join it: "+remove)
	}
}
