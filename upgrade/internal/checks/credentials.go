package checks

import (
	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file keeps okdup's own failure to log in from passing for the cluster's ill health.

func credentialsFinding(err error) diag.Finding {
	return diag.Finding{
		Check: "admin-credentials", Severity: diag.Error,
		Message: "okdup cannot log in to the API as its administrator, so its health is unknown: " + err.Error(),
		Fix:     "if its certificate has ended: okdup certs renew. Otherwise give " + facts.AdminKubeconfig + " a context with system:admin's valid certificate and key embedded, as in a copy from another master or from /root/.kube/config",
	}
}

// LockedOutOf refuses a master that okdup cannot log in to, and reports whether it did.
func (c *Checker) LockedOutOf(h *facts.Host) bool {
	if !kube.Unauthorized(h.ControlPlane.APIErr) {
		return false
	}
	finding := credentialsFinding(h.ControlPlane.APIErr)
	finding.Host = h.Name
	c.Report(finding)
	return true
}

// APIUnread is the finding for a cluster whose API could not be read. The message and the fix are for an API that is at fault.
func APIUnread(c *facts.Cluster, message, fix string) diag.Finding {
	if err := c.LockedOut(); err != nil {
		return credentialsFinding(err)
	}
	return diag.Finding{Check: "master-health", Severity: diag.Error, Message: message + ": " + c.APIErr.Error(), Fix: fix}
}

func (c *Checker) apiUnread(message, fix string) {
	c.findings = append(c.findings, APIUnread(c.Cluster, message, fix))
}
