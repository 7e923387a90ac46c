package checks

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

const localVolumes = "local-volumes"

// Leaving judges what the cluster would lack without some Nodes.
func Leaving(nodes []*kube.Node) Check {
	return func(c *Checker) {
		var names []string
		for _, node := range nodes {
			names = append(names, node.Metadata.Name)
		}
		for _, node := range nodes {
			c.tiesOf(node, names)
		}
		c.roomWithout(names)
	}
}

func (c *Checker) tiesOf(node *kube.Node, leaving []string) {
	name := node.Metadata.Name
	serves := slices.ContainsFunc(c.Nodes(), func(h *facts.Host) bool { return h.Kubelet.NodeName == name && c.Storage(h) })
	if serves || slices.ContainsFunc(c.API.Placement.PodsOn(name), facts.ServesBricks) {
		c.Refuse("gluster-node", nil, name+" serves GlusterFS, whose volumes would lose a copy for good",
			"move its bricks with 'heketi-cli node remove' and 'node delete', then go on with --skip-check gluster-node")
	}
	if volumes := c.Answers.Volumes[name]; len(volumes) > 0 {
		c.Refuse(localVolumes, nil, fmt.Sprintf("these volumes have their data on %s, where no pod could reach it any more: %s", name, Few(volumes)),
			"move the data and the claims; or leave the data on the host, with --skip-check "+localVolumes)
	}
	// The masters move an egress IP only among the nodes that have egressCIDRs.
	if subnet := c.Answers.Subnets[name]; len(subnet.EgressIPs) > 0 && (len(subnet.EgressCIDRs) == 0 || !c.otherTakesEgress(name, leaving)) {
		c.Refuse("egress-ips", nil, fmt.Sprintf("%s has the egress IPs %s, and their projects would be cut off from the outside", name, Few(subnet.EgressIPs)),
			"give them to another node first: oc patch hostsubnet")
	}
}

func (c *Checker) otherTakesEgress(name string, leaving []string) bool {
	for other, subnet := range c.Answers.Subnets {
		node := c.API.Node(other)
		stays := node != nil && node.Ready() && !slices.Contains(leaving, other)
		if stays && slices.Equal(subnet.EgressCIDRs, c.Answers.Subnets[name].EgressCIDRs) {
			return true
		}
	}
	return false
}

func (c *Checker) roomWithout(names []string) {
	stranded := c.API.Placement.Stranded(names...)
	for _, addOn := range c.DeployedAddOns() {
		if pods := PodNames(stranded, addOn.Owns); len(pods) > 0 {
			c.Refuse("add-on-room", nil, fmt.Sprintf("the %s %s would have no node for %s", addOn.Kind, addOn.Metadata.ID(), Few(pods)),
				"add a node that it can run on, or scale it down; and take the host out of the load balancer")
		}
		stranded = slices.DeleteFunc(stranded, addOn.Owns)
	}
	if pods := PodNames(stranded, func(*kube.Pod) bool { return true }); len(pods) > 0 {
		c.Refuse("room-left", nil, "these pods fit on no node that is left: "+Few(pods), "add a node that they can run on, or scale them down")
	}
	for _, addOn := range c.DeployedAddOns() {
		for _, name := range names {
			if addOn.Kind == facts.Router && slices.ContainsFunc(c.API.Placement.PodsOn(name), addOn.Owns) {
				c.Warn("router-address", nil, fmt.Sprintf("the router %s answers at the address of %s", addOn.Metadata.ID(), name), "take that address out of the load balancer and DNS")
			}
		}
	}
}

// NodesGone proves a removal.
func NodesGone(names []string) Aspect {
	return Aspect{Name: "removed", Claim: "the cluster no longer has those Nodes", ReadsAPI: true, Check: func(c *Checker) {
		for _, name := range names {
			if c.API.Node(name) != nil {
				c.Refuse("", nil, "the Node "+name+" is there again", "stop the kubelet that registers it, and remove it again")
			}
		}
	}}
}
