package facts

import (
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
)

// Certificate is one that a host's configuration uses.
type Certificate struct {
	Path string
	End  time.Time
	// Public is true for one that only users or an identity provider meet, and none of the cluster's own parts.
	Public bool
	// Rotated is true for one that a kubelet renews, by a request that somebody has to approve.
	Rotated bool
}

// ParseCertificates skips whatever in a PEM file is no certificate.
func ParseCertificates(content []byte) (certificates []*x509.Certificate) {
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); block.Type == "CERTIFICATE" && err == nil {
			certificates = append(certificates, certificate)
		}
	}
	return certificates
}

// endOf goes by a chain's first certificate. A bundle of authorities serves for as long as any of them does.
func endOf(content []byte) (end time.Time, found bool) {
	for i, certificate := range ParseCertificates(content) {
		if i == 0 && !certificate.IsCA {
			return certificate.NotAfter, true
		} else if certificate.NotAfter.After(end) {
			end, found = certificate.NotAfter, true
		}
	}
	return end, found
}

// Certificates lists those in use, by path. A worker's own kubeconfig is left to BootstrapIdentity.
func (h *Host) Certificates() []Certificate {
	public := map[string]bool{}
	if h.Master {
		for _, reference := range h.ControlPlane.References() {
			key := reference.Key.String()
			wasPublic, seen := public[reference.Path]
			public[reference.Path] = (wasPublic || !seen) && (strings.Contains(key, ".namedCertificates.") || strings.Contains(key, ".identityProviders."))
		}
		public[MasterCA], public[AdminKubeconfig], public[h.ControlPlane.LoopbackKubeconfig()] = false, false, false
	}
	if h.Etcd {
		ca, peer, _ := h.Member.TLSFiles()
		public[ca], public[peer], public[h.Member.ServingCertificate()] = false, false, false
	}
	if h.Node && !h.NodeConverted() {
		public[resolve(NodeDir, h.Kubelet.Config.Text(yamledit.At("servingInfo.certFile")))] = false
	}
	var certificates []Certificate
	for _, path := range slices.Sorted(maps.Keys(public)) {
		content := h.Files[path].Content
		if end, found := endOf(content); found {
			certificates = append(certificates, Certificate{Path: path, End: end, Public: public[path]})
		} else if !strings.HasSuffix(path, "kubeconfig") {
			continue
		} else if identity, err := kube.ParseKubeconfig(content); err == nil {
			certificates = append(certificates, Certificate{Path: path, End: identity.Certificate.Leaf.NotAfter, Public: public[path]})
		}
	}
	return certificates
}

// ServingCertificate is the file that the member shows to its clients.
func (m *Member) ServingCertificate() string { return m.Config.Get("ETCD_CERT_FILE") }

// NodeCertificateLifetime is how long the certificates last that the controllers sign.
func (c *Cluster) NodeCertificateLifetime() time.Duration {
	if lifetime, err := time.ParseDuration(c.masterSetting("kubernetesMasterConfig.controllerArguments.experimental-cluster-signing-duration.0")); err == nil {
		return lifetime
	}
	return 365 * 24 * time.Hour
}
