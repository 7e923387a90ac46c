package checks

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// reservations finds the nodes whose group reserves all that they have. With more than that, the kubelet does not start.
func reservations(c *Checker) {
	for _, h := range c.Out {
		node := c.NodeOf(h)
		if node == nil || !c.Impact.On(h).NodeStarts {
			continue
		}
		reserved := facts.NeedsOf(c.FinalConfig(h)).Reserved()
		for _, name := range slices.Sorted(maps.Keys(reserved)) {
			amount := reserved[name]
			capacity, err := resource.ParseQuantity(node.Status.Capacity[name])
			if err != nil || capacity.IsZero() || amount.Cmp(capacity) < 0 {
				continue
			}
			message := fmt.Sprintf("the group %s reserves %s=%s, and the node has only %s", c.GroupName(h.Host), name, &amount, node.Status.Capacity[name])
			c.Refuse(nodegroup.CheckReservation, h, message, "lower kube-reserved or system-reserved in the group's edits, or give the node a group of its own")
		}
	}
}
