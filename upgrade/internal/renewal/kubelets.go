package renewal

import (
	"crypto/x509"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file mends the kubelets that have no certificate of their own to renew, or an administrator's in its place.

// login is the client certificate in one of a host's files, or nil.
func (s *Stock) login(h *facts.Host, path string) *x509.Certificate {
	all := certs.In(s.holdings.Files[h.Name][path].Content)
	if i := slices.IndexFunc(all, func(c *x509.Certificate) bool { return !c.IsCA }); i >= 0 {
		return all[i]
	}
	return nil
}

// borrowed is the login in a kubelet's file if that is not the node's own, and otherwise nil.
func (s *Stock) borrowed(h *facts.Host, path string) *x509.Certificate {
	if login := s.login(h, path); login != nil && !s.isNodes(h, login) {
		return login
	}
	return nil
}

// Uncertified reports whether a kubelet lacks its certificate, or the kubeconfig that names it.
func (s *Stock) Uncertified(h *facts.Host) bool {
	if !h.Node || !h.NodeConverted() || s.holdings.Unread[h.Name] != nil {
		return false
	}
	return s.login(h, facts.KubeletClientPair) == nil || !s.holdings.Files[h.Name][facts.NodeKubeconfig].Exists()
}

// issuedLately knows the bootstrap identity that a renewal has just given a kubelet, and that so has no forerunner.
func issuedLately(lineage *Lineage, now time.Time) bool {
	return len(lineage.Copies) == 1 && lineage.Copies[0].Path == facts.BootstrapKubeconfig && now.Sub(lineage.Newest.NotBefore) < day
}

func (p *Plan) findLapsed(replaced []*x509.Certificate) {
	for _, h := range p.cluster.Nodes() {
		if slices.ContainsFunc(replaced, func(c *x509.Certificate) bool { return c.NotAfter.Before(p.now) && p.isNodes(h, c) }) {
			p.Lapsed = append(p.Lapsed, h.Name)
		}
	}
}

var kubeletLogins = []string{facts.KubeletClientPair, facts.NodeKubeconfig, facts.BootstrapKubeconfig}

// mendKubelets leaves a borrowed login alone only while it is not due, and the run has nothing else to do.
func (p *Plan) mendKubelets(within time.Duration) {
	busy := len(p.Files)+len(p.Objects) > 0
	for _, h := range p.cluster.Where(func(h *facts.Host) bool { return h.Node && h.NodeConverted() && p.claimants[h.Kubelet.NodeName] == 1 }) {
		replaces := slices.ContainsFunc(kubeletLogins, func(path string) bool {
			login := p.borrowed(h, path)
			return login != nil && (busy || login.NotAfter.Before(p.now.Add(within)))
		})
		if !replaces && !p.Uncertified(h) {
			continue
		}
		if err := p.mendKubelet(h); err != nil {
			p.Findings = append(p.Findings, diag.Finding{
				Check: "signing-ca", Severity: diag.Error, Host: h.Name, Blocking: true,
				Message: "the kubelet needs a certificate of its own, and none can be signed: " + err.Error(), Fix: "put " + facts.MasterCAKey + " back on a master, from a backup",
			})
		}
	}
}

// mendKubelet lets a worker ask for its certificate. A master cannot: its API does not start before it has one.
func (p *Plan) mendKubelet(h *facts.Host) error {
	endpoint, files := p.endpointOf(h), p.holdings.Files[h.Name]
	if p.borrowed(h, facts.BootstrapKubeconfig) != nil || p.Uncertified(h) && p.login(h, facts.BootstrapKubeconfig) == nil {
		pair, err := p.issueTo(h)
		if err != nil {
			return err
		}
		p.write(h.Name, File{Path: facts.BootstrapKubeconfig, Was: files[facts.BootstrapKubeconfig], Content: endpoint.Kubeconfig(pair.Certificate, pair.Key), Edits: ownLogin})
	}
	borrows := p.borrowed(h, facts.KubeletClientPair) != nil || p.borrowed(h, facts.NodeKubeconfig) != nil
	if !borrows && !p.Uncertified(h) {
		return nil
	}
	p.restart(facts.KubeletService, h)
	if !borrows && !h.Master {
		return nil
	}
	if p.login(h, facts.KubeletClientPair) == nil || p.borrowed(h, facts.KubeletClientPair) != nil {
		pair, err := p.issueTo(h)
		if err != nil {
			return err
		}
		// A kubelet renews its certificate only if the current one is a link.
		path := facts.NodeCertificates + p.now.UTC().Format("/kubelet-client-2006-01-02-15-04-05.pem")
		p.write(h.Name, File{Path: path, Content: slices.Concat(pair.Certificate, pair.Key), Edits: ownLogin, Link: facts.KubeletClientPair})
	}
	naming := endpoint.KubeconfigNaming(facts.KubeletClientPair)
	p.write(h.Name, File{Path: facts.NodeKubeconfig, Was: files[facts.NodeKubeconfig], Content: naming, Edits: []string{"name the node's own certificate"}})
	return nil
}

var ownLogin = []string{"a new key, with a certificate for this node alone"}

// endpointOf has the CA as it will be.
func (p *Plan) endpointOf(h *facts.Host) kube.Endpoint {
	endpoint := h.APIEndpoint()
	if endpoint.Server == "" {
		endpoint = kube.EndpointOf(p.cluster.FirstMaster().Files[facts.AdminKubeconfig].Content)
	}
	endpoint.CA = certs.Replace(endpoint.CA, func(ca *x509.Certificate) *x509.Certificate { return p.successors[p.own[certs.LineageOf(ca)]] })
	return endpoint
}

func (p *Plan) issueTo(h *facts.Host) (certs.Pair, error) {
	first := p.cluster.FirstMaster().Files
	signer, err := certs.LoadAuthority(first[facts.MasterCA].Content, first[facts.MasterCAKey].Content)
	if err != nil {
		return certs.Pair{}, err
	}
	return signer.Issue(x509.Certificate{
		Subject: kube.NodeSubject(h.Kubelet.NodeName), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}, NotAfter: p.limited(signer, p.now.Add(leafLife)),
	}, p.now)
}
