package facts

// EtcdDown reports whether the host is a member that is not known to be part of a quorum.
func (h *Host) EtcdDown() bool { return h.Etcd && (!h.Readable() || h.Member.Err != nil) }

// APIDown reports whether the host is a master whose API is not known to be ready.
func (h *Host) APIDown() bool { return h.Master && (!h.Readable() || h.ControlPlane.APIErr != nil) }

// KubeletDown reports whether the host is a node whose service is not known to run.
func (h *Host) KubeletDown() bool {
	return h.Node && (!h.Readable() || h.Units[h.NodeUnit()].Active != "active" || h.NodeHalfway())
}

// NodeDown asks the host as well as the API, which calls a Node Ready for a while after its kubelet has stopped.
func (c *Cluster) NodeDown(h *Host) bool {
	node := c.NodeOf(h)
	return h.KubeletDown() || node != nil && !node.Ready()
}

// Outage is what is out of service, or could not be seen to work.
type Outage struct {
	// Etcd, APIs and Nodes name the hosts on which each is down.
	Etcd, APIs, Nodes []string
	// NoEtcd and NoAPI are true if that holds for every member, or every master.
	NoEtcd, NoAPI bool
}

// Any reports whether anything is down.
func (o Outage) Any() bool { return len(o.Etcd)+len(o.APIs)+len(o.Nodes) > 0 }

// Outage finds what is down.
func (c *Cluster) Outage() (o Outage) {
	for _, h := range c.Hosts {
		if h.EtcdDown() {
			o.Etcd = append(o.Etcd, h.Name)
		}
		if h.APIDown() {
			o.APIs = append(o.APIs, h.Name)
		}
		// A host on its way in or out serves nothing that could be down.
		if c.NodeDown(h) && h.Standing() == Joined {
			o.Nodes = append(o.Nodes, h.Name)
		}
	}
	o.NoEtcd = len(o.Etcd) > 0 && len(o.Etcd) == len(c.Members())
	o.NoAPI = len(o.APIs) == len(c.Masters())
	return o
}

// TakesPods reports whether a host's node is up and not cordoned. Its kubelet could then finish a drain.
func (c *Cluster) TakesPods(h *Host) bool {
	node := c.NodeOf(h)
	return node != nil && !c.NodeDown(h) && !node.Spec.Unschedulable
}
