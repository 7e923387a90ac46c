package blueprint

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/inventory"
)

// Group is an entry of openshift_node_groups.
type Group struct {
	Name   string
	Labels []string
	Edits  []Edit
}

// Edit changes one key of a group's configuration.
type Edit struct {
	Key, Action string
	Value       any
	Type        string `json:"value_type"`
	// An update replaces the element that equals Current, or else the one at Index.
	Current any `json:"curr_value"`
	Index   *int
}

// CRIOEdits make a kubelet use CRI-O.
func CRIOEdits() []Edit {
	const socket = "/var/run/crio/crio.sock"
	set := func(flag, value string) Edit { return Edit{Key: "kubeletArguments." + flag, Value: []any{value}} }
	return []Edit{set("container-runtime", "remote"), set("container-runtime-endpoint", socket), set("image-service-endpoint", socket), set("runtime-request-timeout", "10m")}
}

// Group finds a node group by its name.
func (c *Cluster) Group(name string) (Group, bool) {
	if i := slices.IndexFunc(c.Groups, func(g Group) bool { return g.Name == name }); i >= 0 {
		return c.Groups[i], true
	}
	return Group{}, false
}

func readGroups(vars *inventory.Host) (groups []Group) {
	if vars.Decode("openshift_node_groups", &groups); len(groups) > 0 {
		return groups
	}
	for _, name := range []string{"master", "infra", "compute", "master-infra", "all-in-one"} {
		var labels []string
		for role := range strings.SplitSeq(strings.Replace(name, "all-in-one", "master-infra-compute", 1), "-") {
			labels = append(labels, rolePrefix+role+"=true")
		}
		groups = append(groups, Group{Name: "node-config-" + name, Labels: labels},
			Group{Name: "node-config-" + name + "-crio", Labels: append(slices.Clone(labels), "runtime=cri-o"), Edits: CRIOEdits()})
	}
	return groups
}
