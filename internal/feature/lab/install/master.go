package install

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/etcd"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

const masterDir = "/etc/origin/master/"

// ServerNames lists every name and address in a master's serving certificate.
func (in *Installer) ServerNames(h *blueprint.Host) []string {
	names := append(h.Names(), h.IP, in.serviceIP(), in.APIHost, in.PublicHost)
	for _, service := range []string{"kubernetes", "openshift"} {
		names = append(names, service, service+".default", service+".default.svc", service+".default.svc."+in.DNSDomain)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *hostSetup) master() {
	s.install("bash-completion")
	s.add(vfs.Dir(masterDir, 0o700))
	if s.Bootstrapped() {
		s.masterPods()
	} else {
		s.masterServices()
	}
	s.file(masterDir+"master-config.yaml", 0o600, "master/master-config.yaml")
	s.file(masterDir+"session-secrets.yaml", 0o600, "master/session-secrets.yaml")
	s.file(masterDir+"scheduler.json", 0o644, "master/scheduler.json")
	s.file(masterDir+"policy.json", 0o644, "master/policy.json")
	s.masterCertificates()
	s.masterExtras()
}

func (s *hostSetup) masterServices() {
	prefix := s.Product.Prefix + "-master"
	s.install(prefix)
	s.add(vfs.Link("/etc/systemd/system/"+prefix+".service", "/dev/null"))
	for _, part := range []string{"api", "controllers"} {
		s.file("/usr/lib/systemd/system/"+prefix+"-"+part+".service", 0o644, "master/"+part+".service")
		s.file("/etc/sysconfig/"+prefix+"-"+part, 0o644, "master/"+part+".env")
		s.units = append(s.units, prefix+"-"+part+".service")
	}
}

func (s *hostSetup) masterCertificates() {
	own := map[string]pki.Pair{
		"master.server":      s.CA.Issue(pki.Subject{CommonName: s.This.IP, Hosts: s.ServerNames(s.This), Server: true}),
		"master.etcd-client": s.etcdCA.Issue(pki.Subject{CommonName: s.This.NodeName, Client: true}),
		"openshift-master":   s.CA.Issue(pki.Subject{CommonName: "system:openshift-master", Groups: []string{"system:masters", "system:openshift-master"}, Client: true}),
	}
	maps.Copy(own, s.shared)
	if s.This == s.Masters()[0] {
		own["registry"] = s.RegistryCertificate
		own["openshift-router"] = s.CA.Issue(pki.Subject{CommonName: "*." + s.Subdomain, Hosts: []string{"*." + s.Subdomain}, Server: true})
		s.add(vfs.File(masterDir+"ca.serial.txt", 0o644, "1A\n"))
	}
	for stem, pair := range own {
		s.pair(masterDir+stem, pair)
	}
	s.certificate(masterDir+"ca-bundle.crt", s.CA.Cert)
	s.certificate(masterDir+"client-ca-bundle.crt", s.CA.Cert)
	s.certificate(masterDir+"master.etcd-ca.crt", s.etcdCA.Cert)

	public, err := publicKey(s.accountSigner)
	s.err = errors.Join(s.err, err)
	s.certificate(masterDir+"serviceaccounts.public.key", public)
	admin := s.kubeconfig(s.APIHost, "system:admin", own["admin"])
	s.add(
		vfs.File(masterDir+"serviceaccounts.private.key", 0o600, string(s.accountSigner.Key)),
		vfs.File(masterDir+"admin.kubeconfig", 0o600, admin), vfs.Dir("/root/.kube", 0o700), vfs.File("/root/.kube/config", 0o700, admin),
		vfs.File(masterDir+"openshift-master.kubeconfig", 0o600, s.kubeconfig(s.This.NodeName, "system:openshift-master", own["openshift-master"])),
		vfs.File(masterDir+"aggregator-front-proxy.kubeconfig", 0o600, s.kubeconfig(s.APIHost, "aggregator-front-proxy", own["aggregator-front-proxy"])),
	)
}

func publicKey(pair pki.Pair) ([]byte, error) {
	certificate, err := pair.TLS()
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKIXPublicKey(certificate.PrivateKey.(crypto.Signer).Public())
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), err
}

// masterExtras adds the files that only some configurations name.
func (s *hostSetup) masterExtras() {
	for _, named := range s.NamedCertificates {
		pair := s.otherCA.Issue(pki.Subject{CommonName: named.Names[0], Hosts: named.Names, Server: true})
		s.add(vfs.File(named.CertFile, 0o600, string(pair.Cert)), vfs.File(named.KeyFile, 0o600, string(pair.Key)))
	}
	for _, provider := range s.IdentityProviders {
		if provider.PasswordFile != "" {
			s.install("httpd-tools")
			s.file(provider.PasswordFile, 0o600, "master/htpasswd")
		}
		if provider.CAFile != "" {
			s.add(vfs.File(provider.CAFile, 0o600, string(s.otherCA.Cert)))
		}
		for _, name := range provider.OtherFiles {
			s.add(vfs.File(name, 0o600, "a stand-in for a secret\n"))
		}
	}
	if name, set := s.Audit["policyFile"]; set {
		s.add(vfs.File(fmt.Sprint(name), 0o644, "apiVersion: audit.k8s.io/v1beta1\nkind: Policy\nrules:\n- level: Metadata\n"))
	}
	if name, set := s.Audit["webHookKubeConfig"]; set {
		s.add(vfs.File(fmt.Sprint(name), 0o600, "apiVersion: v1\nkind: Config\n"))
	}
}

// etcdAccountAndData adds what the real package and the member's first start would.
func (s *hostSetup) etcdAccountAndData(host *vfs.FS) {
	s.err = errors.Join(s.err, catalog.AddEtcdAccount(host))
	for _, entry := range etcd.DataFiles(s.This) {
		entry.UID, entry.GID = catalog.EtcdUser, catalog.EtcdUser
		s.add(entry)
	}
}

func (s *hostSetup) etcdInPod() bool { return s.This.Master && s.Bootstrapped() }

func (s *hostSetup) etcd() {
	const dir = "/etc/etcd"
	owner := catalog.EtcdUser
	if s.etcdInPod() {
		owner = 0
		s.staticPod("etcd")
	} else {
		s.service("etcd")
	}
	s.file("/etc/profile.d/etcdctl.sh", 0o755, "etcd/etcdctl.sh")

	first := len(s.entries)
	s.add(vfs.Dir(dir, 0o700), vfs.Dir(s.This.EtcdDataDir, 0o755))
	s.file(dir+"/etcd.conf", 0o644, "etcd/etcd.conf")
	s.certificate(dir+"/ca.crt", s.etcdCA.Cert)
	subject := pki.Subject{CommonName: s.This.NodeName, Hosts: []string{s.This.NodeName, s.This.IP}, Server: true}
	s.pair(dir+"/server", s.etcdCA.Issue(subject))
	subject.Client = true
	s.pair(dir+"/peer", s.etcdCA.Issue(subject))
	for i := range s.entries[first:] {
		s.entries[first+i].UID, s.entries[first+i].GID = owner, owner
	}
	if s.This == s.EtcdMembers()[0] {
		s.add(vfs.Dir(dir+"/ca", 0o700), vfs.Dir(dir+"/generated_certs", 0o700))
		s.pair(path.Join(dir, "ca/ca"), s.etcdCA.Pair)
	}
}
