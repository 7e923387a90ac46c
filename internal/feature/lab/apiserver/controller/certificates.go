package controller

import (
	"cmp"
	"crypto/x509"
	"slices"
	"strings"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

// defaultSigningDuration is Kubernetes' own.
const defaultSigningDuration = 365 * 24 * time.Hour

func certificateController(m *Manager) controller {
	sync := m.jobOn(api.CSRs, m.syncRequest)
	return func(event api.Event) {
		if event.Resource == api.CSRs {
			m.enqueue(sync.on(event.Object))
		}
	}
}

func (m *Manager) syncRequest(csr api.Object) error {
	if csr.Condition("Denied") != nil || csr.Str("status", "certificate") != "" {
		return nil
	}
	var spec struct {
		Request        []byte
		Username       string
		Groups, Usages []string
	}
	if err := csr.Map("spec").Decode(&spec); err != nil {
		return err
	}
	if csr.Condition("Approved") == nil {
		request, err := pki.ParseRequest(spec.Request)
		if err != nil || !isNodeClient(request, spec.Usages) {
			return err
		}
		return m.approveIfEntitled(csr, api.User{Name: spec.Username, Groups: spec.Groups}, request)
	}
	if m.config.Signer == nil {
		return nil
	}
	certificate, err := m.config.Signer.Sign(spec.Request, spec.Usages, cmp.Or(m.config.SigningDuration, defaultSigningDuration))
	if err != nil {
		return err
	}
	return m.updateStatus(api.CSRs, csr, func(csr api.Object) { csr.Set(certificate, "status", "certificate") })
}

func isNodeClient(request *x509.CertificateRequest, usages []string) bool {
	return strings.HasPrefix(request.Subject.CommonName, "system:node:") && slices.Equal(request.Subject.Organization, []string{"system:nodes"}) &&
		len(request.DNSNames)+len(request.IPAddresses)+len(request.EmailAddresses) == 0 &&
		slices.Equal(slices.Sorted(slices.Values(usages)), []string{"client auth", "digital signature", "key encipherment"})
}

// approveIfEntitled approves a node's client certificate for a requester with
// the right to one. On a stock cluster only an administrator has it, so this
// covers masters and no other node, and never a serving certificate.
func (m *Manager) approveIfEntitled(csr api.Object, requester api.User, request *x509.CertificateRequest) error {
	may := func(subresource string) bool {
		return m.store.Authorize(requester, api.Access{Verb: "create", Resource: api.CSRs, Subresource: subresource})
	}
	if renewal := requester.Name == request.Subject.CommonName && may("selfnodeclient"); !renewal && !may("nodeclient") {
		return nil
	}
	_, err := m.client.UpdateSubresource(api.CSRs, "", csr.Name(), "approval", func(csr api.Object) {
		if len(csr.List("status", "conditions")) == 0 {
			csr.Set([]api.Object{{"type": "Approved", "reason": "AutoApproved", "message": "The requester may have node client certificates."}}, "status", "conditions")
		}
	})
	return unlessGone(err)
}
