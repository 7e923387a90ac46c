package nodegroup

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

// A kubelet gives its Node these labels whenever it registers: the first always, the second with a cloud provider.
var (
	kubeletLabels = []string{"kubernetes.io/hostname", "beta.kubernetes.io/os", "beta.kubernetes.io/arch"}
	cloudLabels   = []string{"beta.kubernetes.io/instance-type", "failure-domain.beta.kubernetes.io/region", "failure-domain.beta.kubernetes.io/zone"}
)

func labelsOf(config pyvalue.Value) map[string]string {
	_, labels := nodeconfig.Pairs(nodeconfig.Strings(nodeconfig.AsStrings(get(config, labelsKey))), "=")
	return labels
}

// ownLabels are those that a group has to give. A cloud's label is one only where the node's
// configuration names it for want of a cloud.
func (n Node) ownLabels(config pyvalue.Value) map[string]string {
	named, inCloud := labelsOf(config), get(config, cloudProviderKey).Truth()
	labels := map[string]string{}
	for key, value := range n.Labels {
		_, isNamed := named[key]
		if !slices.Contains(kubeletLabels, key) && (!slices.Contains(cloudLabels, key) || isNamed && !inCloud) {
			labels[key] = value
		}
	}
	return labels
}

// lostLabels are those that the group overwrites, and those that the node's own file would give a new
// Node object and the group's would not. Any other label stays on the Node just as it did before.
func (n Node) lostLabels(config, group pyvalue.Value) map[string]string {
	labels, named, given := n.ownLabels(config), labelsOf(config), labelsOf(group)
	maps.DeleteFunc(labels, func(key, value string) bool {
		_, isNamed := named[key]
		wanted, isGiven := given[key]
		return isGiven && wanted == value || !isGiven && !isNamed
	})
	return labels
}

// LooseLabels lists, sorted, the labels that only the Node object holds: neither the node's file, nor
// the group, nor the kubelet would give them to a new one.
func (c ConfigMap) LooseLabels(node Node) []string {
	config, _ := nodeconfig.Parse(node.Config)
	group, _ := nodeconfig.Parse(c.Data[NodeConfigKey])
	labels := node.ownLabels(config)
	for _, source := range []pyvalue.Value{config, group} {
		for key := range labelsOf(source) {
			delete(labels, key)
		}
	}
	return spellLabels(labels)
}

// spellLabels puts the roles first.
func spellLabels(labels map[string]string) []string {
	var roles, others []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		others = append(others, key+"="+labels[key])
	}
	for _, role := range []string{masterLabel, infraLabel, computeLabel} {
		if i := slices.Index(others, role); i >= 0 {
			roles, others = append(roles, role), slices.Delete(others, i, i+1)
		}
	}
	return append(roles, others...)
}
