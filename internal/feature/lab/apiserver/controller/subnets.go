package controller

import (
	"encoding/binary"
	"net/netip"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
)

// subnetController is OpenShift SDN's master. A HostSubnet goes with its Node, and a new Node gets a new one.
func subnetController(m *Manager) controller {
	allocate := m.jobOn(api.Nodes, m.allocateSubnet)
	release := m.jobOn(api.HostSubnets, func(subnet api.Object) error { return m.delete(api.HostSubnets, subnet) })
	return func(event api.Event) {
		switch {
		case event.Resource != api.Nodes:
		case event.Type == api.Deleted:
			m.enqueue(release.on(event.Object))
		case event.Type == api.Added:
			m.enqueue(allocate.on(event.Object))
		}
	}
}

func (m *Manager) allocateSubnet(node api.Object) error {
	network, addresses := m.store.Get(api.ClusterNetworks, "", "default"), node.List("status", "addresses")
	if network == nil || len(addresses) == 0 || m.store.Get(api.HostSubnets, "", node.Name()) != nil {
		return nil
	}
	whole, err := netip.ParsePrefix(network.Str("network"))
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, subnet := range m.store.List(api.HostSubnets, "") {
		taken[subnet.Str("subnet")] = true
	}
	hostBits := network.Int("hostsubnetlength")
	subnet := netip.PrefixFrom(whole.Addr(), 32-hostBits)
	for taken[subnet.String()] {
		next := subnet.Addr().As4()
		binary.BigEndian.PutUint32(next[:], binary.BigEndian.Uint32(next[:])+1<<hostBits)
		subnet = netip.PrefixFrom(netip.AddrFrom4(next), subnet.Bits())
	}
	_, err = m.client.Create(api.Object{
		"apiVersion": "network.openshift.io/v1", "kind": "HostSubnet",
		"metadata": api.Object{"name": node.Name(), "annotations": api.Object{"pod.network.openshift.io/node-uid": node.UID()}},
		"host":     node.Name(), "hostIP": addresses[0].Str("address"), "subnet": subnet.String(),
	}.Clone())
	return err
}
