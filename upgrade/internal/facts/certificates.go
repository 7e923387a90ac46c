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
	// Start is known only of one that is Rotated.
	Start time.Time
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

// The links to the certificates that a kubelet uses from 3.10 on.
const (
	KubeletClientPair  = NodeCertificates + "/kubelet-client-current.pem"
	KubeletServingPair = NodeCertificates + "/kubelet-server-current.pem"
)

// rotatedCertificates picks the kubelet's own out of some files' content.
func rotatedCertificates(content func(path string) []byte) (certificates []Certificate) {
	for _, path := range []string{KubeletClientPair, KubeletServingPair} {
		if chain := ParseCertificates(content(path)); len(chain) > 0 {
			certificates = append(certificates, Certificate{Path: path, Start: chain[0].NotBefore, End: chain[0].NotAfter, Rotated: true})
		}
	}
	return certificates
}

// RotatedCertificates lists those that the kubelet of a host that was read in full has been given.
func (h *Host) RotatedCertificates() []Certificate {
	return rotatedCertificates(func(path string) []byte { return h.Files[path].Content })
}

// Lifetime is how long a Rotated certificate was signed for.
func (c Certificate) Lifetime() time.Duration { return c.End.Sub(c.Start) }

// RenewalWindow is when the kubelet asks for the next one: at 70 to 90 percent of this one's life.
func (c Certificate) RenewalWindow() (from, to time.Time) {
	tenth := c.Lifetime() / 10
	return c.Start.Add(7 * tenth), c.Start.Add(9 * tenth)
}

// SigningDurationKey is where master-config.yaml says for how long the controllers sign.
const SigningDurationKey = "kubernetesMasterConfig.controllerArguments.experimental-cluster-signing-duration"

// DefaultSigningDuration is that of 3.10 and 3.11.
const DefaultSigningDuration = 365 * 24 * time.Hour

// SigningDuration is for how long the master's controllers sign, once they are 3.10's.
func (c *ControlPlane) SigningDuration() time.Duration {
	if duration, err := time.ParseDuration(lastValue(c.Config, SigningDurationKey)); err == nil {
		return duration
	}
	return DefaultSigningDuration
}
