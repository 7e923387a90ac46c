package facts

import (
	"maps"
	"slices"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/templates"
)

// Present is the configuration and the labels that a node has now, without okdup's own label.
func (c *Cluster) Present(h *Host) nodegroup.Node {
	present := nodegroup.Node{Config: string(h.Files[h.Kubelet.ConfigPath].Content), Addresses: h.equalDNSAddresses(), Follows: h.ConfigMapName()}
	if node := c.NodeOf(h); node != nil {
		present.Labels = maps.Clone(node.Metadata.Labels)
		delete(present.Labels, templates.HoldLabel)
	}
	return present
}

// sharedArgument is a kubelet flag's value if every node has the same, and otherwise empty. Values that differ
// belong in the groups' edits, so that no node gets another's.
func (c *Cluster) sharedArgument(name string) string {
	var values []string
	for _, h := range c.Where(func(h *Host) bool { return h.Node && h.Readable() }) {
		given := append([]string{""}, h.Kubelet.Config.Strings(yamledit.At("kubeletArguments."+name))...)
		values = append(values, given[len(given)-1])
	}
	values = slices.Compact(values)
	if len(values) != 1 {
		return ""
	}
	return values[0]
}
