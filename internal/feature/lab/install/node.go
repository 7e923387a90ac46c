package install

import (
	"maps"

	"github.com/okdup/okdup/internal/feature/lab/cloud"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

const nodeDir = "/etc/origin/node/"

// KubeletArguments are the installer's own, with the inventory's laid over them.
func (s *hostSetup) KubeletArguments() map[string][]string {
	arguments := map[string][]string{"node-labels": pairs(s.This.ConfigLabels)}
	if s.CloudProvider != "" {
		arguments["cloud-provider"], arguments["cloud-config"] = []string{s.CloudProvider}, []string{s.cloudConfig()}
	}
	maps.Copy(arguments, s.This.KubeletArgs)
	maps.Copy(arguments, s.runtimeArguments())
	return arguments
}

func (s *hostSetup) cloudConfig() string {
	return "/etc/origin/cloudprovider/" + s.CloudProvider + ".conf"
}

func (s *hostSetup) node() {
	prefix := s.Product.Prefix
	s.install(prefix, prefix+"-clients", "conntrack-tools", "socat", "nfs-utils")
	s.runtimes()
	s.service("dnsmasq", "NetworkManager", "tuned", prefix+"-node")
	if s.Excluder {
		s.install(prefix + "-excluder")
	}
	if s.DockerExcluder {
		s.install(prefix + "-docker-excluder")
	}
	s.add(vfs.Dir("/etc/origin", 0o700), vfs.Dir(nodeDir, 0o700), vfs.Dir("/var/lib/origin", 0o755), vfs.Dir(s.This.DataDir+"/openshift.local.volumes", 0o750))
	s.file("/etc/NetworkManager/dispatcher.d/99-origin-dns.sh", 0o755, "node/99-origin-dns.sh")
	for path, source := range map[string]string{
		nodeDir + "resolv.conf":                         "upstream-resolv.conf",
		"/etc/resolv.conf":                              "resolv.conf",
		"/etc/dnsmasq.d/origin-dns.conf":                "origin-dns.conf",
		"/etc/dnsmasq.d/origin-upstream-dns.conf":       "origin-upstream-dns.conf",
		"/etc/sysctl.d/99-openshift.conf":               "99-openshift.conf",
		"/etc/tuned/recommend.conf":                     "recommend.conf",
		"/etc/tuned/openshift/tuned.conf":               "tuned-openshift.conf",
		"/etc/tuned/openshift-node/tuned.conf":          "tuned-role.conf",
		"/etc/tuned/openshift-control-plane/tuned.conf": "tuned-role.conf",
	} {
		s.file(path, 0o644, "node/"+source)
	}
	if s.CloudProvider != "" {
		s.file(s.cloudConfig(), 0o660, "cloud/provider.conf")
	}
	if s.CloudProvider == "vsphere" {
		s.add(vfs.File(cloud.SerialFile, 0o400, cloud.Serial(s.This.NodeName)))
	}
	s.registryLogin()
	s.certificate("/etc/pki/ca-trust/source/anchors/openshift-ca.crt", s.CA.Cert)
	if s.Bootstrapped() {
		s.bootstrappedNode()
		return
	}
	s.file(nodeDir+"node-config.yaml", 0o600, "node/node-config.yaml")
	s.file(nodeDir+"node-dnsmasq.conf", 0o644, "node/node-dnsmasq.conf")
	s.file("/etc/systemd/system/"+prefix+"-node.service", 0o644, "node/node.service")
	s.file("/etc/sysconfig/"+prefix+"-node", 0o644, "node/node.env")
	s.nodeNetwork()
	s.nodeCertificates()
}

func (s *hostSetup) nodeNetwork() {
	if !s.OpenShiftSDN() {
		if s.OwnOVS {
			s.service("openvswitch")
		}
		s.file("/etc/cni/net.d/10-other-network.conf", 0o644, "node/10-other-network.conf")
		s.add(proc.Binary("/opt/cni/bin/other-network", "other-network", ""))
		return
	}
	s.install(s.Product.Prefix + "-sdn-ovs")
	s.service("openvswitch")
	s.file("/etc/systemd/system/openvswitch.service.d/01-avoid-oom.conf", 0o644, "node/01-avoid-oom.conf")
}

func (s *hostSetup) nodeCertificates() {
	user := "system:node:" + s.This.NodeName
	client := s.CA.Issue(pki.Subject{CommonName: user, Groups: []string{"system:nodes"}, Client: true})
	s.pair(nodeDir+user, client)
	s.add(vfs.File(nodeDir+user+".kubeconfig", 0o600, s.kubeconfig(s.APIHost, user, client)))
	s.pair(nodeDir+"server", s.CA.Issue(pki.Subject{CommonName: s.This.IP, Hosts: append(s.This.Names(), s.This.IP), Server: true}))
	s.certificate(nodeDir+"ca.crt", s.CA.Cert)
}
