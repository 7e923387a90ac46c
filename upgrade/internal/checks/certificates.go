package checks

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

const renewFirst = "renew the certificates with openshift-ansible 3.9 first"

func (j *judge) endsSoon(end time.Time) bool { return end.Before(j.Now.Add(j.Settings.ExpiryNotice)) }

func bootstrapCredentials(j *judge) {
	for _, h := range j.drained {
		identity, err := h.BootstrapIdentity()
		// A master's kubelet uses okdup's own credentials.
		if h.Master && j.lockedOutOf(h) {
			continue
		}
		if err != nil {
			j.refuse("bootstrap-credentials", h, fmt.Sprintf("the node could not ask for certificates with %s: %v", h.BootstrapSource(), err), renewFirst)
			continue
		}
		certificate := identity.Certificate.Leaf
		message := fmt.Sprintf("the certificate with which the node asks for new ones ends on %s", certificate.NotAfter.UTC().Format(time.DateOnly))
		if certificate.NotAfter.Before(j.Now) {
			j.refuse("bootstrap-credentials", h, message, renewFirst)
		} else if j.endsSoon(certificate.NotAfter) {
			j.warn("bootstrap-credentials", h, message, "upgrade before then, or "+renewFirst)
		}
		if name, isNode := strings.CutPrefix(certificate.Subject.CommonName, "system:node:"); isNode && !strings.EqualFold(name, h.Kubelet.NodeName) {
			j.warn("node-name", h, fmt.Sprintf("the node is %s, but its certificate in %s is that of %s", h.Kubelet.NodeName, h.BootstrapSource(), name),
				"make sure that the host is the node that you take it for: okdup will approve certificates for "+h.Kubelet.NodeName)
		}
	}
}

func certificateExpiry(j *judge) {
	if len(j.drained)+len(j.masters) == 0 {
		return
	}
	for _, h := range j.Hosts {
		for _, certificate := range h.Certificates() {
			day := certificate.End.UTC().Format(time.DateOnly)
			switch expired := certificate.End.Before(j.Now); {
			case expired && certificate.Public:
				j.warn("certificate-expiry", h, fmt.Sprintf("the certificate in %s expired on %s", certificate.Path, day), "replace it; the upgrade does not depend on it")
			case expired && (j.Chosen(h) || !h.Worker()):
				j.hinder("certificate-expiry", h, fmt.Sprintf("the certificate in %s expired on %s, and a restart ends the connections that still work", certificate.Path, day), renewFirst)
			case j.endsSoon(certificate.End):
				j.warn("certificate-expiry", h, fmt.Sprintf("the certificate in %s ends on %s", certificate.Path, day), "renew it by then, with openshift-ansible's redeploy playbooks")
			}
		}
	}
}

func servedCertificates(j *judge) {
	byAddress := slices.ContainsFunc(j.masters, func(h *facts.Host) bool {
		return h.ControlPlane.Config.Text(facts.RegistryNameKey) == "" && len(h.RegistryNames()) == 0
	})
	for _, served := range j.Readiness.Served {
		if j.endsSoon(served.NotAfter) {
			j.warn("certificate-expiry", nil, fmt.Sprintf("the %s's certificate in %s ends on %s", served.Kind, served.Secret, served.NotAfter.UTC().Format(time.DateOnly)),
				"replace it; the upgrade does not depend on it")
		}
		if served.Kind == facts.Registry && byAddress && served.VerifyHostname(facts.RegistryHost) != nil {
			j.refuse("registry-name", nil, fmt.Sprintf("builds push to the registry's address now, and will use %s, which its certificate in %s lacks", facts.RegistryHost, served.Secret),
				"renew it with openshift-ansible 3.9's playbooks/openshift-hosted/redeploy-registry-certificates.yml; or keep the address, as "+facts.RegistryNameKey.String()+" in master-config.yaml")
		}
	}
}

// signingCA matters because from now on each master's controllers sign with these two files.
func signingCA(j *judge) {
	for _, h := range j.masters {
		certificate := h.Files[facts.MasterCA].Content
		if count := len(facts.ParseCertificates(certificate)); count != 1 {
			j.refuse("signing-ca", h, fmt.Sprintf("%s holds %d certificates, and the controllers sign only with a file of one", facts.MasterCA, count),
				"keep only the CA's own certificate in it, and the chain in "+facts.MasterCABundle)
		} else if _, err := tls.X509KeyPair(certificate, h.Files[facts.MasterCAKey].Content); err != nil {
			j.refuse("signing-ca", h, fmt.Sprintf("%s is missing, or is not the key of ca.crt, so the controllers could not sign", facts.MasterCAKey), "copy it from the first master")
		}
	}
}

func pendingRequests(j *judge) {
	var names []string
	for _, request := range j.Readiness.Requests {
		if request.Pending() {
			names = append(names, request.Metadata.Name)
		}
	}
	if len(names) > 0 && !j.interrupted {
		j.warn("pending-requests", nil, "nobody has answered these certificate requests: "+few(names),
			"'okdup approve' approves the nodes' own renewals; read any others with 'oc describe csr', and approve or deny them")
	}
}
