package fault

import (
	"slices"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

var inService = requires("a lab at 3.10 or 3.11", (*blueprint.Cluster).Bootstrapped)

var renewals = []Fault{
	{Name: "renewal-due", On: Node, Effect: "The kubelet's certificates end in 20 days, and it has asked for the next ones", needs: inService, inject: ageCertificates},
	{Name: "forged-requests", On: Node, Effect: "Four certificate requests pass for renewals, and are none", needs: inService, inject: forgeRequests},
}

func nodeSubject(name string, hosts ...string) pki.Subject {
	return pki.Subject{CommonName: "system:node:" + name, Groups: []string{"system:nodes"}, Hosts: hosts}
}

func ageCertificates(s *scene) error {
	const day, dir = 24 * time.Hour, "/etc/origin/node/certificates/kubelet-"
	client, server := nodeSubject(s.Host.NodeName), nodeSubject(s.Host.NodeName, s.Host.NodeName, s.Host.IP)
	client.Client, server.Server = true, true
	for kind, subject := range map[string]pki.Subject{"client": client, "server": server} {
		subject.Age, subject.Lifetime = 345*day, 20*day
		pair, file := s.CA.Issue(subject), dir+kind+time.Now().Add(-subject.Age).Format("-2006-01-02-15-04-05.pem")
		if err := s.machine.FS.Put(vfs.File(file, 0o600, string(pair.Cert)+string(pair.Key)), vfs.Link(dir+kind+"-current.pem", file)); err != nil {
			return err
		}
	}
	if err := s.run("systemctl restart $prefix-node"); err != nil {
		return err
	}
	return s.until("the kubelet's requests", func() bool {
		own := slices.DeleteFunc(s.Store.List(apiserver.CSRs, ""), func(csr apiserver.Object) bool { return csr.Str("spec", "username") != client.CommonName })
		return len(own) >= 2 && s.Store.Get(apiserver.Nodes, "", s.Host.NodeName).Ready()
	})
}

func forgeRequests(s *scene) error {
	node := s.Host.NodeName
	own, shared := apiserver.NodeUser(node), apiserver.ServiceAccountUser("openshift-infra", "node-bootstrapper")
	admin := nodeSubject(node)
	admin.Groups = append(admin.Groups, "system:masters")
	for _, forged := range []struct {
		name, usage string
		by          apiserver.User
		subject     pki.Subject
	}{
		{"foreign-name", "server auth", own, nodeSubject(node, node, "kubernetes.default.svc")},
		{"extra-group", "client auth", own, admin},
		{"other-requester", "client auth", shared, nodeSubject(node)},
		{"stranger", "client auth", shared, nodeSubject("stranger.example.com")},
	} {
		request, err := pki.NewRequest(pki.NewKey(), forged.subject)
		if err != nil {
			return err
		}
		if _, err := s.Store.As(forged.by).Create(apiserver.Object{
			"apiVersion": "certificates.k8s.io/v1beta1", "kind": "CertificateSigningRequest", "metadata": apiserver.Object{"name": "csr-" + forged.name + "-" + node},
			"spec": apiserver.Object{"request": request, "usages": []string{"digital signature", "key encipherment", forged.usage}},
		}.Clone()); err != nil {
			return err
		}
	}
	return nil
}
