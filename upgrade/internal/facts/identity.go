package facts

import (
	"crypto/x509"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
)

// OldServingCertificate is the 3.9 kubelet's serving certificate. The upgrade leaves it where it is.
const OldServingCertificate = NodeDir + "/server.crt"

// NamePublicAddress is the advice for a signing request with a cloud address that okdup cannot confirm.
const NamePublicAddress = "if it is the host's own, name it in the host's openshift_public_ip or openshift_public_hostname"

// Identity holds the names and addresses that the host itself reports, and that its node may request certificates for.
// A bootstrap token is shared by all nodes, and so identifies none.
func (h *Host) Identity() kube.NodeIdentity {
	identity := kube.NodeIdentity{Name: h.Kubelet.NodeName, Addresses: h.ownNames(), OnAWS: h.RunsOn().Cloud == "aws"}
	identity.Keys = h.ClientKeys()
	if bootstrap, err := h.BootstrapIdentity(); err == nil {
		identity.Bootstrap = bootstrap.Certificate.Leaf.Subject.CommonName
	}
	return identity
}

// ClientKeys are the files in which the kubelet keeps the key of its client certificate.
func (h *Host) ClientKeys() [][]byte {
	return [][]byte{h.Files[KubeletClientPair].Content, h.Files[KubeletPendingKey].Content}
}

func (h *Host) ownNames() []string {
	names := slices.Concat([]string{h.Hostname, h.FQDN}, h.Addresses)
	if h.Kubelet != nil {
		names = append(names, h.Kubelet.NodeName)
	}
	return names
}

// IdentityOf extends a host's Identity with addresses that none of its interfaces has, such as a cloud's NAT address or
// one that has moved since the kubelet started. Names from the inventory are trusted. The node controls its certificates
// and its Node object, which is among nodes, so a name from those is accepted only if nothing else in the cluster has it.
func (c *Cluster) IdentityOf(h *Host, nodes []kube.Node) kube.NodeIdentity {
	identity := h.Identity()
	identity.Addresses = append(identity.Addresses, h.PublicNames...)
	taken := c.namesOfOthers(h, nodes)
	for _, name := range slices.Concat(c.certifiedNames(h), c.cloudNames(h, nodes)) {
		if !taken[canonical(name)] && !c.inServiceNetwork(name) {
			identity.Addresses = append(identity.Addresses, name)
		}
	}
	return identity
}

func canonical(name string) string {
	if ip, err := netip.ParseAddr(name); err == nil {
		return ip.Unmap().String()
	}
	return strings.TrimSuffix(strings.ToLower(name), ".")
}

// certifiedNames are the names that the cluster's CA has already signed in a serving certificate of this node.
func (c *Cluster) certifiedNames(h *Host) (names []string) {
	var authorities []*x509.Certificate
	for _, master := range c.Masters() {
		authorities = append(authorities, ParseCertificates(master.Files[MasterCA].Content)...)
		authorities = append(authorities, ParseCertificates(master.Files[MasterCABundle].Content)...)
	}
	for _, path := range []string{OldServingCertificate, KubeletServingPair} {
		chain := ParseCertificates(h.Files[path].Content)
		if len(chain) == 0 {
			continue
		}
		// Anybody can copy another's certificate, so it has to name this node.
		own := slices.ContainsFunc(certs.Names(chain[0]), func(name string) bool { return canonical(name) == h.Kubelet.NodeName }) ||
			chain[0].Subject.CommonName == "system:node:"+h.Kubelet.NodeName
		signed := slices.ContainsFunc(authorities, func(ca *x509.Certificate) bool { return chain[0].CheckSignatureFrom(ca) == nil })
		if own && signed {
			names = append(names, certs.Names(chain[0])...)
		}
	}
	return names
}

// cloudNames are the IP addresses in the status of a cloud's Node. Its DNS names are left out: every host trusts the
// cluster's CA, so a node that chose its own names could pass for any registry or site.
func (c *Cluster) cloudNames(h *Host, nodes []kube.Node) (names []string) {
	own := slices.IndexFunc(nodes, func(node kube.Node) bool { return node.Metadata.Name == h.Kubelet.NodeName })
	if own < 0 || h.RunsOn().Cloud == "" {
		return nil
	}
	for _, address := range nodes[own].Status.Addresses {
		if ip, err := netip.ParseAddr(address.Address); err == nil && ip.IsGlobalUnicast() && !c.inPodNetwork(ip) {
			names = append(names, address.Address)
		}
	}
	return names
}

// namesOfOthers holds the names and addresses of all other hosts and Nodes. For a worker it adds the API's names;
// for a master it does not, since a master's public address may be the API's too.
func (c *Cluster) namesOfOthers(h *Host, nodes []kube.Node) map[string]bool {
	var names []string
	for _, other := range c.Hosts {
		if other.Name != h.Name {
			names = append(names, other.Name)
			names = append(names, other.ownNames()...)
			names = append(names, other.PublicNames...)
		}
		if other.Master && !h.Master {
			names = append(names, other.apiNames()...)
		}
	}
	for _, node := range nodes {
		if node.Metadata.Name == h.Kubelet.NodeName {
			continue
		}
		names = append(names, node.Metadata.Name)
		for _, address := range node.Status.Addresses {
			names = append(names, address.Address)
		}
	}
	taken := map[string]bool{}
	for _, name := range names {
		taken[canonical(name)] = true
	}
	return taken
}

// apiNames are those under which a master serves the API.
func (h *Host) apiNames() (names []string) {
	config := h.ControlPlane.Config
	for _, key := range []string{"masterPublicURL", "oauthConfig.masterURL"} {
		if address, err := url.Parse(config.Text(yamledit.At(key))); err == nil {
			names = append(names, address.Hostname())
		}
	}
	for _, certificate := range ParseCertificates(h.Files[resolve(MasterDir, config.Text(yamledit.At("servingInfo.certFile")))].Content) {
		names = append(names, certs.Names(certificate)...)
	}
	return names
}

func (c *Cluster) inServiceNetwork(name string) bool {
	ip, err := netip.ParseAddr(canonical(name))
	if err != nil {
		return kube.IsServiceName(name)
	}
	return c.networkHas("networkConfig.serviceNetworkCIDR", ip)
}

func (c *Cluster) inPodNetwork(ip netip.Addr) bool {
	for i := 0; ; i++ {
		key := "networkConfig.clusterNetworks." + strconv.Itoa(i) + ".cidr"
		if c.masterSetting(key) == "" {
			return c.networkHas("networkConfig.clusterNetworkCIDR", ip)
		}
		if c.networkHas(key, ip) {
			return true
		}
	}
}

func (c *Cluster) networkHas(key string, ip netip.Addr) bool {
	network, err := netip.ParsePrefix(c.masterSetting(key))
	return err == nil && network.Contains(ip.Unmap())
}
