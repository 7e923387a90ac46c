package facts

import (
	"cmp"
	"crypto/x509"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Contents is what a snapshot says of its cluster.
type Contents struct {
	// Kubelets has the version of each Node's.
	Kubelets map[string]string
	// Groups has the data of each node group's ConfigMap.
	Groups map[string]map[string]string
	// CAs are those that the service accounts trust. It is empty if the Secrets are encrypted.
	CAs []*x509.Certificate
}

// Database is the file with the member's keys and values.
func (m *Member) Database() string { return path.Join(m.DataDir(), "member/snap/db") }

// LogDir is the folder of the member's write-ahead log.
func (m *Member) LogDir() string {
	return cmp.Or(m.Config.Get("ETCD_WAL_DIR"), path.Join(m.DataDir(), "member/wal"))
}

// HasEtcdData goes by the log, since a member that has lost its data makes an empty database each time that it tries to start.
func (h *Host) HasEtcdData() bool {
	return h.Etcd && h.Readable() && h.Files[h.Member.LogDir()].Exists()
}

// EtcdBeganAfresh reports whether members that had lost their data have founded a new cluster, which the API now serves.
func (c *Cluster) EtcdBeganAfresh() bool {
	return c.API != nil && len(c.API.ConfigMaps) == 0 && c.FirstMaster().NodeConverted()
}

// Survivors lists the members that may have the cluster's last data. It is empty while that has a quorum.
func (c *Cluster) Survivors() []*Host {
	switch {
	case len(c.HealthyMembers()) == 0:
		return c.Members()
	case c.EtcdBeganAfresh():
		return c.Where(func(h *Host) bool { return h.EtcdDown() && h.HasEtcdData() })
	}
	return nil
}

// NeedsNoSurvivor reports whether etcd has a quorum, and no member outside that may have better data.
func (c *Cluster) NeedsNoSurvivor() bool {
	return len(c.HealthyMembers()) > 0 && len(c.Survivors()) == 0
}

// LostControlPlane lists the masters and etcd members whose hosts are bare, or are being rebuilt.
func (c *Cluster) LostControlPlane() []*Host {
	return slices.DeleteFunc(slices.Clone(c.Outside), (*Host).PlainWorker)
}

// ListedMembers counts the hosts of [etcd], whatever has become of them.
func (c *Cluster) ListedMembers() int {
	return len(slices.DeleteFunc(slices.Clone(c.Settings.Listed), func(h *settings.Host) bool { return !h.Etcd }))
}

// CertificateEnded reports whether a master or a member depends on a certificate that has ended.
func (c *Cluster) CertificateEnded(now time.Time) bool {
	return slices.ContainsFunc(c.Hosts, func(h *Host) bool {
		return !h.PlainWorker() && slices.ContainsFunc(slices.Concat(h.Certificates(), h.RotatedCertificates()), func(certificate Certificate) bool {
			return !certificate.Public && certificate.Path != KubeletServingPair && certificate.End.Before(now)
		})
	})
}

// EtcdPodImage is the image of a member that runs as a static pod, or empty.
func (h *Host) EtcdPodImage() string {
	pod, err := h.parseYAML(EtcdManifest)
	if err != nil {
		return ""
	}
	return pod.Text(yamledit.At("spec.containers.0.image"))
}

// RestoreImage is the image whose etcdctl restores the member's data. It is empty where the host's own has to.
func (h *Host) RestoreImage() string {
	if h.EtcdConverted() && h.Units["docker"].Running() && (!h.CRIO() || !h.Packages["etcd"].Installed()) {
		return h.EtcdPodImage()
	}
	return h.EtcdImage()
}

// ListedNodes names the Nodes of the inventory's hosts, but for those that were removed. A host that was not read goes by its name.
func (c *Cluster) ListedNodes() map[string]bool {
	names := map[string]bool{}
	read := byName(slices.Concat(c.Hosts, c.Outside))
	for _, listed := range c.Settings.Listed {
		switch h := read[listed.Name]; {
		case h == nil || h.Kubelet == nil:
			names[strings.ToLower(cmp.Or(listed.NameOverride, listed.Name))] = true
		case h.Standing() != Removed:
			names[h.Kubelet.NodeName] = true
		}
	}
	return names
}

// EtcdStarter is the unit that runs the member: its own, or the kubelet's.
func (h *Host) EtcdStarter() string {
	if h.EtcdConverted() {
		return h.NodeUnit()
	}
	return h.EtcdUnit()
}
