package nodegroup

import (
	"net/netip"
	"slices"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/templates"
)

// ConversionDiff is the Diff of a 3.9 node's node-config.yaml and the group's, without the keys that go
// from 3.9's stock value to 3.10's on every node. Give the node's own address as a placeholder.
func (c ConfigMap) ConversionDiff(nodeName, nodeYAML string) string {
	node, err := nodeconfig.Parse(nodeYAML)
	if err != nil {
		return Diff(nodeName, c.Name, nodeYAML, c.Data[NodeConfigKey])
	}
	group, _ := nodeconfig.Parse(c.Data[NodeConfigKey])
	stock, _ := nodeconfig.Parse(templates.NodeConfig())
	// 3.9 has these in other places.
	stock = set(stock, clusterCIDRKey, get(group, clusterCIDRKey))
	if get(node, "networkPluginName").Equal(get(group, pluginKey)) {
		node = node.Without("networkPluginName")
	}
	if _, err := netip.ParseAddr(get(node, dnsIPKey).String()); err != nil && isStock(dnsIPKey, get(group, dnsIPKey)) {
		node = node.Without(dnsIPKey)
	}
	node, group = withoutStock("", node, group, stock)
	return Diff(nodeName, c.Name, nodeconfig.Format(node), nodeconfig.Format(group))
}

func withoutStock(prefix string, node, group, stock pyvalue.Value) (before, after pyvalue.Value) {
	var oldEntries, newEntries []pyvalue.Entry
	seen := map[string]bool{}
	for _, entry := range slices.Concat(node.Entries(), group.Entries()) {
		name, key := entry.Key, prefix+entry.Key.String()
		if seen[key] {
			continue
		}
		seen[key] = true
		old, hadOld := node.Lookup(name)
		wanted, hasWanted := group.Lookup(name)
		usual, _ := stock.Lookup(name)
		if isMap(old) && isMap(wanted) {
			old, wanted = withoutStock(key+".", old, wanted, usual)
			hadOld, hasWanted = old.Len() > 0, wanted.Len() > 0
		} else if wasStock(key, old) && (wanted.Equal(usual) || key != labelsKey && wasStock(key, wanted)) || keeps(key, old, wanted) && keeps(key, wanted, old) {
			continue
		}
		if hadOld {
			oldEntries = append(oldEntries, pyvalue.Entry{Key: name, Value: old})
		}
		if hasWanted {
			newEntries = append(newEntries, pyvalue.Entry{Key: name, Value: wanted})
		}
	}
	return pyvalue.NewDict(oldEntries...), pyvalue.NewDict(newEntries...)
}

// isMap also takes a key that is absent or null.
func isMap(value pyvalue.Value) bool {
	return value.Kind() == pyvalue.Dict || value.Kind() == pyvalue.None
}

func wasStock(key string, value pyvalue.Value) bool {
	return !value.Truth() && !value.IsNumber() || slices.Contains(convertedKeys, key) || isStock(key, value)
}
