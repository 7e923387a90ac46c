package templates

import "cmp"

// HoldLabel keeps the sync, sdn and ovs pods off a node that has it, whatever
// its value. It belongs on every 3.9 node before their DaemonSets exist.
const HoldLabel = "okdup/hold"

// SyncVariable is set in the environment of okdup's sync script, and of no other.
const SyncVariable = "NODE_SYSCONFIG"

// DaemonSetOptions are what the sync, sdn and ovs DaemonSets depend on.
type DaemonSetOptions struct {
	Product     Product
	Image       string // the node image
	DNSDomain   string // for SDN; empty means cluster.local
	ExternalOVS bool   // for SDN: the hosts run their own Open vSwitch, so leave out ovs
}

// Sync returns the openshift-node namespace and the DaemonSet that keeps each
// node on its group's configuration. The sync account needs the privileged SCC.
func Sync(options DaemonSetOptions) ([]Object, error) {
	return options.expand("cluster/sync-access.yaml", "cluster/sync.yaml")
}

// SDN returns the openshift-sdn namespace and the ovs and sdn DaemonSets. The
// sdn account needs the privileged SCC.
func SDN(options DaemonSetOptions) ([]Object, error) {
	if options.ExternalOVS {
		return options.expand("cluster/sdn-access.yaml", "cluster/sdn.yaml")
	}
	return options.expand("cluster/sdn-access.yaml", "cluster/ovs.yaml", "cluster/sdn.yaml")
}

// ProxyAndDNS returns, in place of SDN's objects, the DaemonSet that runs the service proxy and
// the node's DNS beside another network. The proxy account needs the privileged SCC.
func ProxyAndDNS(options DaemonSetOptions) ([]Object, error) {
	return options.expand("cluster/proxy-access.yaml", "cluster/proxy.yaml")
}

func (o DaemonSetOptions) expand(names ...string) ([]Object, error) {
	service, err := nodeUnit(o.Product)
	if err != nil {
		return nil, err
	}
	if err := requireWord("the node image", o.Image); err != nil {
		return nil, err
	}
	return expandObjects(struct{ Image, DNSDomain, Sysconfig, HoldLabel string }{
		o.Image, cmp.Or(o.DNSDomain, "cluster.local"), "/etc/sysconfig/" + service, HoldLabel,
	}, names...)
}

// VSphereAccess returns the role that 3.10's vSphere provider needs, and its binding.
func VSphereAccess() ([]Object, error) { return expandObjects(nil, "cluster/vsphere-access.yaml") }
