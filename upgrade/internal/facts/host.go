package facts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Host is what the inventory wants of a host, and what the host said. It is never changed after
// it is observed.
type Host struct {
	*settings.Host
	host.State
	// Err is why the host could not be read. Then nothing else is known.
	Err error

	// Master facts, or nil.
	ControlPlane *ControlPlane
	// Node facts, or nil.
	Kubelet *Kubelet
	// etcd facts, or nil.
	Member *Member
	// BricksAway is true on a storage node where no GlusterFS process runs.
	BricksAway bool

	prefix  string
	lenient bool
}

// Kubelet is a host's side of a node.
type Kubelet struct {
	// Config is node-config.yaml, or the bootstrap copy while there is none.
	Config     *yamledit.Document
	ConfigPath string
	ConfigErr  error
	Sysconfig  *envfile.File
	// NodeName is the name that the node is registered under.
	NodeName string
}

// Member is an etcd member.
type Member struct {
	Config *envfile.File
	Status etcd.Status
	// Err is why the member is not healthy.
	Err error
}

// URL is the member's own client address.
func (m *Member) URL() string {
	first, _, _ := strings.Cut(m.Config.Get("ETCD_ADVERTISE_CLIENT_URLS"), ",")
	return first
}

// Name is the member's name in etcd.
func (m *Member) Name() string { return cmp.Or(m.Config.Get("ETCD_NAME"), "default") }

// PeerURLs is where the other members reach it, with commas between.
func (m *Member) PeerURLs() string {
	return cmp.Or(m.Config.Get("ETCD_INITIAL_ADVERTISE_PEER_URLS"), m.Config.Get("ETCD_LISTEN_PEER_URLS"), "http://localhost:2380")
}

// DataDir is the member's data folder. The service's working directory is /var/lib/etcd.
func (m *Member) DataDir() string {
	return resolve("/var/lib/etcd", cmp.Or(m.Config.Get("ETCD_DATA_DIR"), m.Name()+".etcd"))
}

// TLSFiles are the CA, certificate and key with which the host talks to its member.
func (m *Member) TLSFiles() (ca, certificate, key string) {
	return cmp.Or(m.Config.Get("ETCD_TRUSTED_CA_FILE"), m.Config.Get("ETCD_CA_FILE")),
		m.Config.Get("ETCD_PEER_CERT_FILE"), m.Config.Get("ETCD_PEER_KEY_FILE")
}

// Readable reports whether the host answered, with the configuration that its roles need.
func (h *Host) Readable() bool { return h.Unreadable() == nil }

// Unreadable says why the host is not Readable.
func (h *Host) Unreadable() error {
	switch {
	case h.Err != nil:
		return h.Err
	case h.Standing() != Joined:
	case h.Master && h.ControlPlane.ConfigErr != nil:
		return fmt.Errorf("%s: %w", MasterConfig, h.ControlPlane.ConfigErr)
	case h.Node && h.Kubelet.ConfigErr != nil:
		return fmt.Errorf("%s: %w", h.Kubelet.ConfigPath, h.Kubelet.ConfigErr)
	case h.Etcd && h.Files[EtcdConfig].Kind != host.Regular:
		return fmt.Errorf("%s: there is no such file", EtcdConfig)
	case h.Master && !h.Node:
		return errors.New("the master is not in [nodes], but " + release.Default.Name + " runs the control plane as pods of its node")
	}
	return nil
}

// NodeUnit is the node's service.
func (h *Host) NodeUnit() string { return h.prefix + "-node" }

// APIUnit is a 3.9 master's API service.
func (h *Host) APIUnit() string { return h.prefix + "-master-api" }

// ControllersUnit is a 3.9 master's controllers service.
func (h *Host) ControllersUnit() string { return h.prefix + "-master-controllers" }

// Package is one of the product's packages, such as "-node".
func (h *Host) Package(suffix string) host.Package { return h.Packages[h.prefix+suffix] }

// ConfigMapName names the ConfigMap from which the node takes its configuration. The conversion sets it last,
// so it is empty on a node that has not been through that.
func (h *Host) ConfigMapName() string { return h.Kubelet.Sysconfig.Get("BOOTSTRAP_CONFIG_NAME") }

// NeedsNameOverride reports whether the 3.10 kubelet, which takes the kernel's host name, would
// otherwise register a second Node.
func (h *Host) NeedsNameOverride() bool {
	return h.NameOverride != "" || h.Kubelet.NodeName != strings.ToLower(h.Hostname)
}

// OldKubeconfig is the file with the node's 3.9 credentials.
func (h *Host) OldKubeconfig() string {
	return resolve(NodeDir, h.Kubelet.Config.Text(yamledit.At("masterKubeConfig")))
}

// BootstrapSource is the file whose identity the 3.10 kubelet asks for certificates with.
func (h *Host) BootstrapSource() string {
	switch {
	case h.Master && !h.Arriving():
		return AdminKubeconfig
	case h.Files[BootstrapKubeconfig].Exists():
		return BootstrapKubeconfig
	}
	return h.OldKubeconfig()
}

// BootstrapIdentity is the identity in BootstrapSource.
func (h *Host) BootstrapIdentity() (*kube.Identity, error) {
	return identities.Of(string(h.Files[h.BootstrapSource()].Content))
}

var identities = memo.NewFallible(func(kubeconfig string) (*kube.Identity, error) { return kube.ParseKubeconfig([]byte(kubeconfig)) })

// Excluding reports whether an excluder's packages are kept from "yum update".
func (h *Host) Excluding(excluder string) bool {
	kept := h.prefix + "-node"
	if strings.HasSuffix(excluder, "-docker-excluder") {
		kept = "docker*"
	}
	keeps := func(pattern string) bool { return strings.HasPrefix(pattern, kept) }
	for line := range strings.Lines(string(h.Files[YumConfig].Content)) {
		name, patterns, _ := strings.Cut(line, "=")
		if strings.TrimSpace(name) == "exclude" && slices.ContainsFunc(strings.Fields(patterns), keeps) {
			return true
		}
	}
	return false
}

// SplitOptions splits a 3.9 service's OPTIONS into its log level and the names of the flags that an
// operator added. 3.10 reads no OPTIONS.
func SplitOptions(options string) (logLevel string, added []string) {
	for _, option := range strings.Fields(strings.ReplaceAll(options, "--loglevel ", "--loglevel=")) {
		name, value, _ := strings.Cut(option, "=")
		switch {
		case name == "--loglevel":
			logLevel = value
		case name != "--listen" && name != "--master" && strings.HasPrefix(name, "-"):
			added = append(added, name)
		}
	}
	return logLevel, added
}

// NewHost is a host that is still to be read and parsed. prefix starts the names of the product's packages. With lenient, a
// missing or broken configuration counts as an empty one.
func NewHost(wanted *settings.Host, prefix string, lenient bool) *Host {
	return &Host{Host: wanted, prefix: prefix, lenient: lenient}
}
