package facts

import (
	"crypto/x509"
	"encoding/pem"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
)

// Certificate is one that a host's configuration uses.
type Certificate struct {
	Path string
	End  time.Time
	// Start is set only if Rotated is.
	Start time.Time
	// Public is true if only users or an identity provider see the certificate, and no part of the cluster depends on it.
	Public bool
	// Rotated is true if a kubelet renews the certificate, with a signing request that somebody has to approve.
	Rotated bool
	// CA is true if the file has only CAs.
	CA bool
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

// expiryOf returns when a PEM file expires: a chain with its first certificate, and a CA bundle with the last to expire.
func expiryOf(content []byte) (end time.Time, found bool) {
	for i, certificate := range ParseCertificates(content) {
		if i == 0 && !certificate.IsCA {
			return certificate.NotAfter, true
		}
		if certificate.NotAfter.After(end) {
			end = certificate.NotAfter
			found = true
		}
	}
	return end, found
}

// Certificates lists the certificates that the host uses, sorted by path. BootstrapIdentity covers a worker's own kubeconfig.
func (h *Host) Certificates() []Certificate {
	public := map[string]bool{}
	if h.Master {
		for _, reference := range h.ControlPlane.References() {
			key := reference.Key.String()
			publicUse := strings.Contains(key, ".namedCertificates.") || strings.Contains(key, ".identityProviders.")
			// A file is public only if every use of it is.
			if wasPublic, seen := public[reference.Path]; wasPublic || !seen {
				public[reference.Path] = publicUse
			}
		}
		public[MasterCA] = false
		public[AdminKubeconfig] = false
		public[h.ControlPlane.LoopbackKubeconfig()] = false
	}
	if h.Etcd {
		ca, peer, _ := h.Member.TLSFiles()
		public[ca] = false
		public[peer] = false
		public[h.Member.ServingCertificate()] = false
	}
	if h.Node && !h.NodeConverted() {
		public[resolve(NodeDir, h.Kubelet.Config.Text(yamledit.At("servingInfo.certFile")))] = false
	}
	var certificates []Certificate
	for _, path := range slices.Sorted(maps.Keys(public)) {
		content := h.Files[path].Content
		if end, found := expiryOf(content); found {
			certificates = append(certificates, Certificate{Path: path, End: end, Public: public[path], CA: ParseCertificates(content)[0].IsCA})
			continue
		}
		if !strings.HasSuffix(path, "kubeconfig") {
			continue
		}
		if identity, err := kube.ParseKubeconfig(content); err == nil {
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

// KubeletPendingKey is where a kubelet without a certificate keeps the key that it asks one for.
const KubeletPendingKey = NodeCertificates + "/kubelet-client.key.tmp"

// FirstCA is a master's copy of its CA's file from before okdup first extended that. It keeps the cluster's Fingerprint.
const FirstCA = host.StateDir + "/first-ca.crt"

// rotatedCertificates parses the kubelet's client and serving certificates, where they exist.
func rotatedCertificates(content func(path string) []byte) (certificates []Certificate) {
	for _, path := range []string{KubeletClientPair, KubeletServingPair} {
		if chain := ParseCertificates(content(path)); len(chain) > 0 {
			certificates = append(certificates, Certificate{Path: path, Start: chain[0].NotBefore, End: chain[0].NotAfter, Rotated: true})
		}
	}
	return certificates
}

// RotatedCertificates lists the certificates that the kubelet has been issued. The host must have been read in full.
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

// SigningDurationKey is where master-config.yaml sets the lifetime of the certificates that the controllers sign.
const SigningDurationKey = "kubernetesMasterConfig.controllerArguments.experimental-cluster-signing-duration"

// DefaultSigningDuration is the default of 3.10 and 3.11.
const DefaultSigningDuration = 365 * 24 * time.Hour

// SigningDuration is the lifetime of the certificates that the master's controllers sign, from 3.10 on.
func (c *ControlPlane) SigningDuration() time.Duration {
	if duration, err := time.ParseDuration(lastValue(c.Config, SigningDurationKey)); err == nil {
		return duration
	}
	return DefaultSigningDuration
}
