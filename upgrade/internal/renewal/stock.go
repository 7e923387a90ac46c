// Package renewal sorts the cluster's certificates, and works out their successors and what has to read those. It does no I/O.
package renewal

import (
	"cmp"
	"crypto/x509"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Copy is a certificate in one file of a Host, or else in one Object.
type Copy struct {
	*x509.Certificate
	Host   *facts.Host
	Path   string
	Object kube.Ref
	// Use is zero for a copy that nothing is known to read.
	facts.Use
	// misplaced is set for a login that does not belong where it is. Renewing it would give whoever put it there its rights back.
	misplaced bool
}

// Place is its path, or its object.
func (c Copy) Place() string {
	if c.Host != nil {
		return c.Path
	}
	return c.Object.String()
}

// HostName is empty for a copy in an object.
func (c Copy) HostName() string {
	if c.Host == nil {
		return ""
	}
	return c.Host.Name
}

// Lineage is a certificate with its forerunners and successors, wherever they are.
type Lineage struct {
	Copies []Copy
	Newest *x509.Certificate
	// Signer is nil unless okdup has the key that can sign a successor.
	Signer *certs.Authority
}

// Used lists the copies that something depends on.
func (l *Lineage) Used() []Copy {
	return slices.DeleteFunc(slices.Clone(l.Copies), func(c Copy) bool { return c.Stops == "" })
}

// Stock is every certificate that was found.
type Stock struct {
	// Lineages has the CAs first.
	Lineages []*Lineage

	cluster     *facts.Cluster
	holdings    *facts.Holdings
	authorities []*certs.Authority
	own         map[certs.Lineage]*Lineage
	// byContent saves checking a signature once for each host.
	byContent map[string]*Lineage
	// claimants counts the hosts that say they are each node.
	claimants map[string]int
}

// Take sorts what was read.
func Take(c *facts.Cluster, holdings *facts.Holdings) *Stock {
	s := &Stock{cluster: c, holdings: holdings, own: map[certs.Lineage]*Lineage{}, byContent: map[string]*Lineage{}, claimants: map[string]int{}}
	for _, h := range c.Hosts {
		s.loadAuthorities(h)
		if h.Node {
			s.claimants[h.Kubelet.NodeName]++
		}
	}
	for _, h := range c.Hosts {
		files, uses := holdings.Files[h.Name], h.CertificateUses()
		for _, path := range slices.Sorted(maps.Keys(files)) {
			s.addAll(certs.In(files[path].Content), Copy{Host: h, Path: path, Use: uses[path]})
		}
	}
	served := servedSecrets(c)
	for _, holder := range holdings.Objects {
		s.addAll(holder.Certificates, Copy{Object: holder.Ref, Use: facts.Use{Stops: stoppedBy(holder, served)}})
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(s.Lineages, func(a, b *Lineage) int { return cmp.Compare(rank[a.Newest.IsCA], rank[b.Newest.IsCA]) })
	return s
}

func (s *Stock) loadAuthorities(h *facts.Host) {
	files := s.holdings.Files[h.Name]
	for _, stem := range h.AuthorityStems() {
		authority, err := certs.LoadAuthority(files[stem+".crt"].Content, files[stem+".key"].Content)
		if err == nil && s.authorityWithKeyOf(authority.Certificate) == nil {
			s.authorities = append(s.authorities, authority)
		}
	}
}

func (s *Stock) authorityWithKeyOf(ca *x509.Certificate) *certs.Authority {
	for _, authority := range s.authorities {
		if certs.SameKey(authority.Certificate, ca) {
			return authority
		}
	}
	return nil
}

// addAll takes the certificates of one place. Of the CAs in a chain or a bundle, only the cluster's own count as used, or else the last to end.
func (s *Stock) addAll(all []*x509.Certificate, place Copy) {
	speaksForItself := slices.ContainsFunc(all, func(c *x509.Certificate) bool { return !c.IsCA || s.authorityWithKeyOf(c) != nil })
	for _, certificate := range all {
		found := place
		found.Certificate = certificate
		outlasted := slices.ContainsFunc(all, func(other *x509.Certificate) bool { return other.NotAfter.After(certificate.NotAfter) })
		if certificate.IsCA && s.authorityWithKeyOf(certificate) == nil && (speaksForItself || outlasted) {
			found.Use = facts.Use{}
		}
		found.misplaced = !certificate.IsCA && certs.ForClients(certificate) && !s.belongs(found)
		s.add(found)
	}
}

func (s *Stock) add(found Copy) {
	lineage := s.byContent[string(found.Raw)]
	if lineage == nil {
		lineage = s.lineageFor(found.Certificate)
		s.byContent[string(found.Raw)] = lineage
	}
	lineage.Copies = append(lineage.Copies, found)
	if found.NotAfter.After(lineage.Newest.NotAfter) {
		lineage.Newest = found.Certificate
	}
}

// lineageFor gives a certificate that the cluster did not sign a lineage to itself, so that no forgery passes for a successor.
func (s *Stock) lineageFor(certificate *x509.Certificate) *Lineage {
	lineage := &Lineage{Newest: certificate}
	for _, authority := range s.authorities {
		if authority.Signed(certificate) && certificate.IsCA == certs.SameKey(authority.Certificate, certificate) {
			lineage.Signer = authority
		}
	}
	if id := certs.LineageOf(certificate); lineage.Signer != nil {
		if known := s.own[id]; known != nil {
			return known
		}
		s.own[id] = lineage
	}
	s.Lineages = append(s.Lineages, lineage)
	return lineage
}

// belongs reports whether a login may be where it is. A kubelet has only its node's own, and the API none.
func (s *Stock) belongs(login Copy) bool {
	switch {
	case login.Host == nil:
		return false
	case login.Host.PlainWorker() || strings.HasPrefix(login.Path, facts.NodeDir+"/"):
		return s.isNodes(login.Host, login.Certificate)
	}
	return true
}

func (s *Stock) isNodes(h *facts.Host, login *x509.Certificate) bool {
	own := kube.NodeSubject(h.Kubelet.NodeName)
	return s.claimants[h.Kubelet.NodeName] == 1 && strings.EqualFold(login.Subject.CommonName, own.CommonName) && slices.Equal(login.Subject.Organization, own.Organization)
}

// servedSecrets has what stops with each Secret that an add-on serves.
func servedSecrets(c *facts.Cluster) map[kube.Ref]string {
	served := map[kube.Ref]string{
		facts.CatalogSecret: "the service catalog",
	}
	for _, addOn := range c.DeployedAddOns() {
		for _, volume := range addOn.Spec.Template.Spec.Volumes {
			served[kube.Secrets.Ref(addOn.Metadata.Namespace, volume.Secret.SecretName)] = "the " + addOn.Kind
		}
	}
	return served
}

func stoppedBy(holder facts.Holder, served map[kube.Ref]string) string {
	switch {
	case served[holder.Ref] != "":
		return served[holder.Ref]
	case holder.ForService:
		return "a service in " + holder.Ref.Namespace
	case holder.Ref.Resource == kube.APIServices:
		return "aggregated APIs"
	case holder.Ref.Resource == facts.Brokers:
		return "a service broker"
	case holder.Ref.Resource == kube.Secrets:
		return selfSigned[holder.Ref.Namespace].stops
	}
	return ""
}

// selfSigned has, by namespace, the add-ons whose playbooks make a CA of their own, and the playbook that makes another.
var selfSigned = map[string]struct{ stops, playbook string }{
	"openshift-metrics-server": {"metrics for autoscaling", "playbooks/metrics-server/private/redeploy-certificates.yml"},
	"openshift-logging":        {"logging", "playbooks/openshift-logging/redeploy-certificates.yml"},
	"logging":                  {"logging", "playbooks/openshift-logging/redeploy-certificates.yml"},
}
