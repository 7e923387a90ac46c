// Package blueprint works out which cluster an inventory would have built. It is pure data:
// other packages turn it into hosts, files and API objects.
package blueprint

import (
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Cluster is a cluster as its installer saw it.
type Cluster struct {
	Product Product
	// Release is the one that it was installed at.
	Release string
	// Hosts holds masters first, then etcd hosts, load balancers, nodes and bare hosts, each once.
	Hosts []*Host

	APIPort int
	// APIHost is the name by which nodes reach the API, and PublicHost the one that people use.
	APIHost, PublicHost string
	Subdomain           string

	// NetworkPlugin is an OpenShift SDN plug-in, "cni" where another product runs the network, or empty for flannel.
	NetworkPlugin string
	// OwnOVS says that the hosts' Open vSwitch is not OpenShift's.
	OwnOVS                   bool
	ClusterCIDR, ServiceCIDR string
	HostSubnetLength         int
	DNSDomain                string

	ImageFormat string
	// OwnImages maps each image that the inventory names to its component, and each pattern to "".
	OwnImages map[string]string
	// OwnRepositories are the base URLs of the inventory's own yum repositories.
	OwnRepositories []string

	IdentityProviders []IdentityProvider
	// Users maps each htpasswd user to a password hash.
	Users map[string]string
	// Audit is the auditConfig section of the master's configuration, as the inventory gave it.
	Audit             map[string]any
	NamedCertificates []NamedCertificate
	Proxy             Proxy
	CloudProvider     string
	CloudPassword     string
	AWSKeys           AWSKeys
	// Login is nil where the images need none.
	Login *Login
	// Excluder and DockerExcluder say which of the two packages are installed.
	Excluder, DockerExcluder bool

	DefaultSelector, RouterSelector, RegistrySelector map[string]string
	Router, Registry, Console                         bool
	// RegistryStorage is the kind of storage that the registry has, or "" for none.
	RegistryStorage  string
	RegistryReplicas int
	Optional

	// Groups are the node groups that it has from 3.10 on.
	Groups []Group
}

// Host is one machine.
type Host struct {
	// Name is the inventory's name for the host.
	Name string
	// Hostname is the kernel's, and NodeName the one that certificates and the Node object carry.
	Hostname, NodeName string
	IP                 string

	Master, Etcd, Balancer, Node bool
	// Bare is set for a host of [new_nodes], which has only its operating system.
	Bare bool

	// Containerized hosts run OpenShift and etcd as Docker containers.
	Containerized bool
	// CRIO runs the pods. Docker is the installed version, or empty where CRI-O is alone.
	CRIO   bool
	Docker string

	// MTU is that of the overlay network.
	MTU                  int
	DataDir, EtcdDataDir string
	// NodeIP is set only where the node's configuration pins its address.
	NodeIP, DNSIP string
	// Labels are those of the Node, and ConfigLabels the ones among them that node-config.yaml names.
	Labels, ConfigLabels map[string]string
	KubeletArgs          map[string][]string
	LocalQuota           string
	Schedulable          bool
	// Group names the host's node group at 3.10.
	Group string
}

// Proxy holds the cluster-wide HTTP proxy.
type Proxy struct{ HTTP, HTTPS, None string }

// NamedCertificate is an extra serving certificate of the API.
type NamedCertificate struct {
	CertFile string   `json:"certFile"`
	KeyFile  string   `json:"keyFile"`
	Names    []string `json:"names"`
}

// Masters lists the masters in inventory order.
func (c *Cluster) Masters() []*Host { return c.where(func(h *Host) bool { return h.Master }) }

// EtcdMembers lists the etcd hosts.
func (c *Cluster) EtcdMembers() []*Host { return c.where(func(h *Host) bool { return h.Etcd }) }

// Nodes lists the hosts that run a kubelet, masters included.
func (c *Cluster) Nodes() []*Host { return c.where(func(h *Host) bool { return h.Node }) }

// Workers lists the nodes that are not masters.
func (c *Cluster) Workers() []*Host {
	return c.where(func(h *Host) bool { return h.Node && !h.Master })
}

// Balancers lists the load balancers that the inventory names.
func (c *Cluster) Balancers() []*Host { return c.where(func(h *Host) bool { return h.Balancer }) }

// Matching lists the nodes that take new pods with this node selector.
func (c *Cluster) Matching(selector map[string]string) []*Host {
	return c.where(func(h *Host) bool {
		for key, want := range selector {
			if got, ok := h.Labels[key]; !ok || got != want {
				return false
			}
		}
		return h.Node && h.Schedulable
	})
}

// Host finds a host by its inventory name.
func (c *Cluster) Host(name string) *Host {
	if i := slices.IndexFunc(c.Hosts, func(h *Host) bool { return h.Name == name }); i >= 0 {
		return c.Hosts[i]
	}
	return nil
}

func (c *Cluster) where(keep func(*Host) bool) []*Host {
	return slices.DeleteFunc(slices.Clone(c.Hosts), func(h *Host) bool { return !keep(h) })
}

// URL is the API's address under one of its names.
func (c *Cluster) URL(host string) string {
	if c.APIPort == 443 {
		return "https://" + host
	}
	return "https://" + net.JoinHostPort(host, strconv.Itoa(c.APIPort))
}

// Image is a component's image, as it was installed.
func (c *Cluster) Image(component string) string { return c.ImageAt(c.Release, component) }

// OpenShiftSDN says whether OpenShift itself runs the pod network.
func (c *Cluster) OpenShiftSDN() bool {
	return strings.HasPrefix(c.NetworkPlugin, "redhat/openshift-ovs-")
}

// Names lists every DNS name of the host.
func (h *Host) Names() []string {
	names := []string{h.NodeName, h.Hostname}
	if validName(h.Name) {
		names = append(names, strings.ToLower(h.Name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Subnet is the part of the cluster's network that belongs to the nth node.
func (c *Cluster) Subnet(n int) string {
	base := netip.MustParsePrefix(c.ClusterCIDR).Addr().As4()
	binary.BigEndian.PutUint32(base[:], binary.BigEndian.Uint32(base[:])+uint32(n)<<c.HostSubnetLength)
	return netip.PrefixFrom(netip.AddrFrom4(base), 32-c.HostSubnetLength).String()
}
