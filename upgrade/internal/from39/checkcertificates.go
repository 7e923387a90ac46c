package from39

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

func bootstrapCredentials(c *checks.Checker) {
	for _, h := range nodesToConvert(c) {
		identity, err := h.BootstrapIdentity()
		// A master's kubelet uses okdup's own credentials.
		if h.Master && c.LockedOutOf(h) {
			continue
		}
		if err != nil {
			c.Refuse("bootstrap-credentials", h, fmt.Sprintf("the node could not ask for certificates with %s: %v", h.BootstrapSource(), err), "put the file back, from a backup")
			continue
		}
		certificate := identity.Certificate.Leaf
		message := fmt.Sprintf("the certificate with which the node asks for new ones ends on %s", certificate.NotAfter.UTC().Format(time.DateOnly))
		if certificate.NotAfter.Before(c.Now) {
			c.Refuse("bootstrap-credentials", h, message, checks.RenewFirst)
		} else if c.EndsSoon(certificate.NotAfter) {
			c.Warn("bootstrap-credentials", h, message, "upgrade before then, or "+checks.RenewFirst)
		}
		if name, isNode := strings.CutPrefix(certificate.Subject.CommonName, "system:node:"); isNode && !strings.EqualFold(name, h.Kubelet.NodeName) {
			c.Warn("node-name", h, fmt.Sprintf("the node is %s, but its certificate in %s is that of %s", h.Kubelet.NodeName, h.BootstrapSource(), name),
				"make sure that the host is the node that you take it for: okdup will approve certificates for "+h.Kubelet.NodeName)
		}
	}
}

func registryName(c *checks.Checker) {
	byAddress := slices.ContainsFunc(mastersToConvert(c), func(h *facts.Host) bool {
		return h.ControlPlane.Config.Text(facts.RegistryNameKey) == "" && len(h.RegistryNames()) == 0
	})
	for _, served := range c.Preflight.Served {
		if served.Kind == facts.Registry && byAddress && served.VerifyHostname(facts.RegistryHost) != nil {
			c.Refuse("registry-name", nil, fmt.Sprintf("builds push to the registry's address now, and will use %s, which its certificate in %s lacks", facts.RegistryHost, served.Secret),
				"renew it with openshift-ansible 3.9's playbooks/openshift-hosted/redeploy-registry-certificates.yml; or keep the address, as "+facts.RegistryNameKey.String()+" in master-config.yaml")
		}
	}
}

// signingDuration reports a site's own short duration, which the upgrade keeps. No kubelet depended on it at 3.9.
func signingDuration(c *checks.Checker) {
	if checks.AutoApproved(c.Cluster) {
		return
	}
	for _, h := range mastersToConvert(c) {
		life := h.ControlPlane.SigningDuration()
		message := fmt.Sprintf("%s is set, so the nodes' certificates will last only %s", facts.SigningDurationKey, checks.Days(life))
		fix := "take it out of " + facts.MasterConfig
		if life <= checks.Day {
			c.RefuseUnlessResuming("signing-duration", h, message+", and could end during the upgrade", fix)
		} else if life < facts.DefaultSigningDuration {
			c.Warn("signing-duration", h, message, fix+"; or from the upgrade on, "+checks.ApproveRegularly(life))
		}
	}
}
