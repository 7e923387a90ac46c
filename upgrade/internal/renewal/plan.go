package renewal

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/certs"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

const day = 24 * time.Hour

// A successor lasts as long as its forerunner did, and at least this.
const leafLife, caLife = 365 * day, 1825 * day

// Request is what to renew.
type Request struct {
	// All takes every leaf, and CA every CA, whether it is due or not.
	All, CA bool
	// Within is how long before its end a certificate is due.
	Within time.Duration
}

// Earlier is what the journal knows of other runs.
type Earlier struct {
	// Begun is what the unfinished renewal set out to replace, and Recent what renewals have replaced within a day.
	Begun, Recent []*x509.Certificate
}

// Plan is a renewal, or its rollback.
type Plan struct {
	// Old lists the certificates that get successors.
	Old []*x509.Certificate
	// Files and Restarts name hosts.
	Files    map[string][]File
	Restarts map[facts.Service][]string
	Objects  []Object
	// Workloads lists those of the cluster's own whose pods are replaced.
	Workloads []kube.WorkloadName
	// Lapsed names the hosts whose kubelet's certificate had ended when the renewal began.
	Lapsed []string
	// NewCA is true if a CA's certificate changes.
	NewCA bool
	// CatalogEnded is true if the service catalog may be down for its certificate.
	CatalogEnded bool
	Findings     diag.Findings

	*Stock
	now        time.Time
	successors map[*Lineage]*x509.Certificate
}

// File is one to write.
type File struct {
	Path    string
	Was     host.File
	Content []byte
	Edits   []string
	// Link, unless it is empty, is then pointed at it.
	Link string
}

// Object is one to edit. Successors is keyed by the DER of the certificates that they replace.
type Object struct {
	Ref        kube.Ref
	Successors map[string]*x509.Certificate
	Edits      []string
}

func (s *Stock) newPlan(now time.Time) *Plan {
	return &Plan{Stock: s, now: now, Files: map[string][]File{}, Restarts: map[facts.Service][]string{}, successors: map[*Lineage]*x509.Certificate{}}
}

// Renew signs the successors. It also brings the newest of each lineage to the places that have an older one.
func (s *Stock) Renew(r Request, earlier Earlier, now time.Time) *Plan {
	p := s.newPlan(now)
	begun, recent := s.lineagesOf(earlier.Begun), s.lineagesOf(earlier.Recent)
	for _, lineage := range s.Lineages {
		if !s.InUse(lineage) {
			continue
		}
		newest := lineage.Newest
		asked := r.CA && newest.IsCA || r.All && !newest.IsCA
		renewedLately := recent[lineage] != nil && !recent[lineage].Equal(newest) || issuedLately(lineage, now)
		forced := asked && (!renewedLately || newest.NotAfter.Before(now)) || newest.Equal(begun[lineage])
		due := newest.NotAfter.Before(now.Add(r.Within))
		switch {
		case lineage.Signer == nil && due:
			p.reportForeign(lineage)
		case lineage.Signer == nil:
		case forced || due && !newest.IsCA:
			p.extend(lineage, forced)
		default:
			p.successors[lineage] = newest
			if due {
				p.reportCA(lineage)
			}
		}
	}
	p.place()
	p.mendKubelets(r.Within)
	p.findLapsed(slices.Concat(p.Old, earlier.Begun))
	p.pickWorkloads(begun)
	p.CatalogEnded = s.catalogEnded(begun, now)
	return p
}

func (s *Stock) catalogEnded(begun map[*Lineage]*x509.Certificate, now time.Time) bool {
	return slices.ContainsFunc(s.Lineages, func(lineage *Lineage) bool {
		oldest := cmp.Or(begun[lineage], lineage.Newest)
		return lineage.Signer != nil && oldest.NotAfter.Before(now) && slices.ContainsFunc(lineage.Copies, func(c Copy) bool { return c.Object == facts.CatalogSecret })
	})
}

// Return brings back the certificates that a renewal has replaced.
func (s *Stock) Return(old []*x509.Certificate, now time.Time) *Plan {
	p := s.newPlan(now)
	p.successors = s.lineagesOf(old)
	for lineage, certificate := range p.successors {
		if certificate.NotAfter.Before(now) {
			p.report(diag.Error, "certificate-expiry", lineage, "the old certificate in %s ended on "+date(certificate.NotAfter), "keep the new one")
		}
	}
	p.place()
	p.pickWorkloads(p.successors)
	return p
}

// lineagesOf has the first certificate of each lineage.
func (s *Stock) lineagesOf(certificates []*x509.Certificate) map[*Lineage]*x509.Certificate {
	found := map[*Lineage]*x509.Certificate{}
	for _, certificate := range slices.Backward(certificates) {
		if lineage := s.own[certs.LineageOf(certificate)]; lineage != nil {
			found[lineage] = certificate
		}
	}
	return found
}

// InUse reports whether something depends on a copy that belongs where it is.
func (s *Stock) InUse(lineage *Lineage) bool {
	return slices.ContainsFunc(lineage.Copies, func(c Copy) bool { return c.Stops != "" && !c.misplaced })
}

// extend passes over a certificate that would gain less than a day, unless it is forced.
func (p *Plan) extend(lineage *Lineage, forced bool) {
	old := lineage.Newest
	life := old.NotAfter.Sub(old.NotBefore).Round(day)
	end := p.now.Add(max(life, caLife))
	if !old.IsCA {
		end = p.limited(lineage.Signer, p.now.Add(max(life, leafLife)))
	}
	p.successors[lineage] = old
	if !end.After(old.NotAfter) || !forced && end.Sub(old.NotAfter) < day {
		return
	}
	successor, err := lineage.Signer.Extend(old, p.now, end)
	if err != nil {
		p.report(diag.Error, "certificate", lineage, "the certificate in %s cannot be signed again: "+err.Error(), "replace it by hand")
		return
	}
	p.successors[lineage] = successor
	p.Old = append(p.Old, old)
	if old.IsCA {
		p.reportNewCA(lineage)
	}
}

// limited keeps a leaf from outlasting its CA, and says so.
func (p *Plan) limited(signer *certs.Authority, end time.Time) time.Time {
	ca, fix := signer.Certificate, "have its own issuer renew the CA"
	if lineage := p.own[certs.LineageOf(ca)]; lineage != nil {
		ca, fix = lineage.Newest, "extend the CAs as well, with --ca"
		if successor := p.successors[lineage]; successor != nil {
			ca = successor
		}
	}
	if !ca.NotAfter.Before(end) {
		return end
	}
	finding := diag.Finding{
		Check: "certificate-life", Severity: diag.Warning, Fix: fix,
		Message: fmt.Sprintf("what %s signs ends with that CA, on %s", ca.Subject.CommonName, date(ca.NotAfter)),
	}
	// A leaf that is as long as its CA loses only the age of that.
	if end.Sub(ca.NotAfter) > day && ca.NotAfter.After(p.now) && !slices.Contains(p.Findings, finding) {
		p.Findings = append(p.Findings, finding)
	}
	return ca.NotAfter
}

// report takes a message with one %s, for the place.
func (p *Plan) report(severity diag.Severity, check string, lineage *Lineage, message, fix string) {
	places := lineage.Used()
	if len(places) == 0 {
		places = lineage.Copies
	}
	// A CA's own file has a shorter name than its bundles and the kubeconfigs.
	first := slices.MinFunc(places, func(a, b Copy) int { return len(path.Base(a.Place())) - len(path.Base(b.Place())) })
	p.Findings = append(p.Findings, diag.Finding{
		Check: check, Severity: severity, Host: first.HostName(), Message: strings.Replace(message, "%s", first.Place(), 1), Fix: fix, Blocking: severity == diag.Error,
	})
}

func (p *Plan) reportForeign(lineage *Lineage) {
	c, fix := lineage.Newest, "get a new one from that issuer; if that is one of the cluster's CAs, put its key back from a backup"
	for _, used := range lineage.Used() {
		if addOn, known := selfSigned[used.Object.Namespace]; known {
			fix = "run openshift-ansible's " + addOn.playbook
		}
	}
	p.report(diag.Warning, "certificate-foreign", lineage,
		"the certificate in %s "+Ends(c, p.now)+", and okdup does not replace it: no master or etcd host has the key of its issuer, "+c.Issuer.String(), fix)
}

func (p *Plan) reportCA(lineage *Lineage) {
	severity := diag.Warning
	if lineage.Newest.NotAfter.Before(p.now) {
		severity = diag.Error
	}
	p.report(severity, "ca-expiry", lineage, "the CA in %s "+Ends(lineage.Newest, p.now)+", and with it all that it has signed", "extend the CAs as well, with --ca")
}

func (p *Plan) reportNewCA(lineage *Lineage) {
	if !slices.ContainsFunc(lineage.Copies, func(c Copy) bool { return c.Path == facts.MasterCA }) {
		return
	}
	p.Findings = append(p.Findings, diag.Finding{
		Check: "ca-clients", Severity: diag.Warning,
		Message: "the old CA certificate " + Ends(lineage.Newest, p.now) + ", and okdup cannot reach all who have it: kubeconfigs, browsers and Docker clients on other machines, " +
			"a load balancer that checks the masters, outside clients of etcd, and your own pods that read ca.crt or service-ca.crt only as they start",
		Fix: "afterwards, give those clients " + facts.MasterCA + " (for etcd, " + facts.EtcdDir + "/ca.crt), and restart those pods",
	})
}

// Ends says when a certificate ends, or ended.
func Ends(c *x509.Certificate, now time.Time) string {
	if c.NotAfter.Before(now) {
		return "ended on " + date(c.NotAfter)
	}
	return "ends on " + date(c.NotAfter)
}

func date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// spot is one file of one host, by the path that its links lead to, or one object.
type spot struct {
	host, path string
	object     kube.Ref
}

// place puts each successor wherever an older copy belongs.
func (p *Plan) place() {
	var order []spot
	edits := map[spot]*Object{}
	for _, lineage := range p.Lineages {
		successor := p.successors[lineage]
		for _, c := range lineage.Copies {
			if successor == nil || c.misplaced || c.Equal(successor) {
				continue
			}
			at := spot{host: c.HostName(), path: p.holdings.Files[c.HostName()][c.Path].Resolved, object: c.Object}
			if edits[at] == nil {
				order, edits[at] = append(order, at), &Object{Ref: c.Object, Successors: map[string]*x509.Certificate{}}
			}
			edits[at].add(c.Certificate, successor)
			p.noteReaders(c)
		}
	}
	for _, at := range order {
		switch {
		case at.host != "":
			p.editFile(at, edits[at])
		case at.object.Resource == kube.DeploymentConfigs:
			p.Findings = append(p.Findings, diag.Finding{
				Check: "certificate-readers", Severity: diag.Warning,
				Message: at.object.String() + " has a certificate in its pods' template, and okdup leaves it, since an edit would replace the pods",
				Fix:     "afterwards, put the new one there; a router or a registry needs no OPENSHIFT_CA_DATA, so take that variable out",
			})
		default:
			p.Objects = append(p.Objects, *edits[at])
		}
	}
}

func (o *Object) add(old, successor *x509.Certificate) {
	o.Successors[string(old.Raw)] = successor
	edit := "its certificate lasts until " + date(successor.NotAfter)
	if successor.IsCA {
		edit = "the CA " + successor.Subject.CommonName + " lasts until " + date(successor.NotAfter)
	}
	if !slices.Contains(o.Edits, edit) {
		o.Edits = append(o.Edits, edit)
	}
}

// Edit is a text with the successors in it.
func (o Object) Edit(text []byte) []byte {
	return certs.Replace(text, func(old *x509.Certificate) *x509.Certificate { return o.Successors[string(old.Raw)] })
}

// editFile names a file that only links lead to by the first of those.
func (p *Plan) editFile(at spot, edit *Object) {
	files, path := p.holdings.Files[at.host], at.path
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !files[path].Exists() && files[name].Resolved == at.path {
			path = name
		}
	}
	p.write(at.host, File{Path: path, Was: files[path], Content: edit.Edit(files[path].Content), Edits: edit.Edits})
}

// write replaces what is planned for the same path.
func (p *Plan) write(host string, file File) {
	p.Files[host] = slices.DeleteFunc(p.Files[host], func(other File) bool { return other.Path == file.Path })
	if !bytes.Equal(file.Content, file.Was.Content) {
		p.Files[host] = append(p.Files[host], file)
	}
}

func (p *Plan) noteReaders(c Copy) {
	p.NewCA = p.NewCA || c.IsCA
	if c.Reader != "" {
		p.restart(c.Reader, c.Host)
	}
	if c.IsCA && c.Path == facts.NodeKubeconfig {
		p.restart(facts.NetworkService, c.Host)
	}
}

// restart may name a host twice.
func (p *Plan) restart(service facts.Service, h *facts.Host) {
	if hosts := p.Restarts[service]; len(hosts) == 0 || hosts[len(hosts)-1] != h.Name {
		p.Restarts[service] = append(hosts, h.Name)
	}
}

// Mends reports whether the plan replaces something that has ended or is gone, which may be why a service is down.
func (p *Plan) Mends() bool {
	for lineage := range p.successors {
		if slices.ContainsFunc(lineage.Used(), func(c Copy) bool { return c.NotAfter.Before(p.now) }) {
			return true
		}
	}
	return slices.ContainsFunc(p.cluster.Hosts, p.Uncertified)
}
