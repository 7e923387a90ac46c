package facts

import (
	"strings"

	"github.com/okdup/okdup/internal/kube"
)

var (
	syncSet  = kube.DaemonSets.Ref(NodeNamespace, "sync")
	ovsSet   = kube.DaemonSets.Ref(SDNNamespace, "ovs")
	sdnSet   = kube.DaemonSets.Ref(SDNNamespace, "sdn")
	proxySet = kube.DaemonSets.Ref("kube-proxy-and-dns", "proxy-and-dns")
)

// NodeDaemonSets are the 3.10 DaemonSets that take over work from the 3.9 node service.
var NodeDaemonSets = []kube.Ref{syncSet, ovsSet, sdnSet, proxySet}

// SDN reports whether OpenShift runs the node's pod network itself.
func (h *Host) SDN() bool { return strings.HasPrefix(h.RunsOn().Network, "redhat/") }

// KeepsOVS reports whether the host's Open vSwitch, if it has one, is not okdup's to replace.
func (h *Host) KeepsOVS() bool { return !h.SDN() || h.ExternalOVS }

// DaemonSets are those that the node runs a pod of at 3.10: sync, and then its network's.
func (h *Host) DaemonSets() []kube.Ref {
	switch {
	case !h.SDN():
		return []kube.Ref{syncSet, proxySet}
	case h.ExternalOVS:
		return []kube.Ref{syncSet, sdnSet}
	}
	return []kube.Ref{syncSet, ovsSet, sdnSet}
}

// NodeSets lists the cluster's sync and network DaemonSets, where they exist.
func (c *Cluster) NodeSets() (sets []kube.DaemonSet) {
	if c.API == nil {
		return nil
	}
	for _, ref := range c.FirstMaster().DaemonSets() {
		if set, exists := c.API.DaemonSets[ref.Name]; exists {
			sets = append(sets, set)
		}
	}
	return sets
}
