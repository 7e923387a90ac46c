package facts

import (
	"path"
	"strings"

	"github.com/okdup/okdup/internal/release"
)

// Where a master, a node and an etcd member keep their files.
const (
	MasterDir          = "/etc/origin/master"
	CloudDir           = "/etc/origin/cloudprovider"
	MasterConfig       = MasterDir + "/master-config.yaml"
	MasterEnv          = MasterDir + "/master.env"
	MasterCA           = MasterDir + "/ca.crt"
	MasterCAKey        = MasterDir + "/ca.key"
	MasterCABundle     = MasterDir + "/ca-bundle.crt"
	ServiceSigner      = MasterDir + "/service-signer.crt"
	AdminKubeconfig    = MasterDir + "/admin.kubeconfig"
	BootstrapperConfig = MasterDir + "/bootstrap.kubeconfig"

	NodeDir             = "/etc/origin/node"
	NodeConfig          = NodeDir + "/node-config.yaml"
	BootstrapNodeConfig = NodeDir + "/bootstrap-node-config.yaml"
	BootstrapKubeconfig = NodeDir + "/bootstrap.kubeconfig"
	NodeKubeconfig      = NodeDir + "/node.kubeconfig"
	NodeClientCA        = NodeDir + "/client-ca.crt"
	NodeCertificates    = NodeDir + "/certificates"
	PodsDir             = NodeDir + "/pods"
	APIManifest         = PodsDir + "/apiserver.yaml"
	ControllersManifest = PodsDir + "/controller.yaml"
	EtcdManifest        = PodsDir + "/etcd.yaml"
	NameOverride        = "/etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE"

	// RegistryTrust is where Docker finds the CA of the cluster's own registry.
	RegistryTrust = "/etc/docker/certs.d/docker-registry.default.svc:5000"

	CNIConfig = "/etc/cni/net.d/80-openshift-network.conf"

	EtcdConfig    = "/etc/etcd/etcd.conf"
	EtcdLocalUnit = "/etc/systemd/system/etcd.service"

	AtomicMarker   = "/run/ostree-booted"
	YumConfig      = "/etc/yum.conf"
	OriginKey      = "/etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-SIG-PaaS"
	JournaldConfig = "/etc/systemd/journald.conf"
	TunedProfile   = "/etc/tuned/active_profile"
	DockerSDNUnit  = "/etc/systemd/system/docker.service.d/docker-sdn-ovs.conf"
)

// OriginRepository is the file of the yum repository that okdup adds for a release.
func OriginRepository(r *release.Release) string {
	return RepoFile(r.Sources[release.Origin].RepositoryFile)
}

// The namespaces that the upgrade works in.
const (
	NodeNamespace     = "openshift-node"
	SDNNamespace      = "openshift-sdn"
	ExamplesNamespace = "openshift"
)

// Sysconfig is a unit's environment file.
func Sysconfig(unit string) string { return "/etc/sysconfig/" + unit }

// RepoFile is the file of a yum repository.
func RepoFile(name string) string { return "/etc/yum.repos.d/" + name + ".repo" }

// UnitFiles are the places where a unit's file may be.
func UnitFiles(unit string) []string {
	return []string{"/etc/systemd/system/" + unit + ".service", "/usr/lib/systemd/system/" + unit + ".service"}
}

// resolve reads a file name as OpenShift does: relative to the configuration's folder.
func resolve(dir, name string) string {
	if strings.HasPrefix(name, "/") {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}
