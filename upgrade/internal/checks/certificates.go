package checks

import (
	"crypto/tls"
	"fmt"
	"time"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// RenewFirst is the remedy for a certificate that has ended.
const RenewFirst = "renew it: okdup certs renew"

func renewalOf(certificate facts.Certificate) string {
	if certificate.CA {
		return RenewFirst + " --ca"
	}
	return RenewFirst
}

// EndsSoon reports whether a certificate is within the notice that the inventory asks for.
func (c *Checker) EndsSoon(end time.Time) bool { return end.Before(c.Now.Add(c.Settings.ExpiryNotice)) }

func certificateExpiry(c *Checker) {
	if len(c.Affected(func(e change.Effects) bool { return e.Restarted })) == 0 {
		return
	}
	for _, h := range c.Hosts {
		for _, certificate := range h.Certificates() {
			day := certificate.End.UTC().Format(time.DateOnly)
			switch expired := certificate.End.Before(c.Now); {
			case expired && certificate.Public:
				c.Warn("certificate-expiry", h, fmt.Sprintf("the certificate in %s expired on %s", certificate.Path, day), "replace it; no restart depends on it")
			case expired && (c.Chosen(h) || !h.Worker()):
				c.RefuseUnlessResuming("certificate-expiry", h, fmt.Sprintf("the certificate in %s expired on %s, and a restart ends the connections that still work", certificate.Path, day), renewalOf(certificate))
			case c.EndsSoon(certificate.End):
				c.Warn("certificate-expiry", h, fmt.Sprintf("the certificate in %s ends on %s", certificate.Path, day), renewalOf(certificate))
			}
		}
	}
}

func servedCertificates(c *Checker) {
	for _, served := range c.Preflight.Served {
		if c.EndsSoon(served.NotAfter) {
			c.Warn("certificate-expiry", nil, fmt.Sprintf("the %s's certificate in %s ends on %s", served.Kind, served.Secret, served.NotAfter.UTC().Format(time.DateOnly)),
				"if the cluster signed it: okdup certs renew. Otherwise replace it; no restart depends on it")
		}
	}
}

// signingCA matters because each master's controllers sign with these two files.
func signingCA(c *Checker) {
	for _, h := range c.Starting {
		certificate := h.Files[facts.MasterCA].Content
		if count := len(facts.ParseCertificates(certificate)); count != 1 {
			c.Refuse("signing-ca", h, fmt.Sprintf("%s holds %d certificates, and the controllers sign only with a file of one", facts.MasterCA, count),
				"keep only the CA's own certificate in it, and the chain in "+facts.MasterCABundle)
		} else if _, err := tls.X509KeyPair(certificate, h.Files[facts.MasterCAKey].Content); err != nil {
			c.Refuse("signing-ca", h, fmt.Sprintf("%s is missing, or is not the key of ca.crt, so the controllers could not sign", facts.MasterCAKey), "copy it from the first master")
		}
	}
}

func pendingRequests(c *Checker) {
	var names []string
	for _, request := range c.Preflight.Requests {
		if request.Pending() {
			names = append(names, request.Metadata.Name)
		}
	}
	if len(names) > 0 && !c.Resuming {
		c.Warn("pending-requests", nil, "nobody has answered these certificate requests: "+Few(names),
			"'okdup approve' approves the nodes' own renewals; read any others with 'oc describe csr', and approve or deny them")
	}
}
