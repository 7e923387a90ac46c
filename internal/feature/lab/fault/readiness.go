package fault

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/machine/tools"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

const retiredMirror = "http://mirror.centos.org/centos/7/paas/x86_64/openshift-origin310/"

// dormant faults leave a running cluster alone, and show at a restart, a download or a drain.
var dormant = []Fault{
	{Name: "disk-availability", On: Node, Effect: "The disk has 3 GB free", inject: func(s *scene) error { s.machine.FS.SetFreeSpace(3e9); return nil }},
	{Name: "memory-availability", On: Node, Effect: "The host has 4 GiB of memory", inject: script("echo 'MemTotal: 4194304 kB' >/proc/meminfo")},
	{Name: "kernel", On: Node, Effect: "The host is RHEL 7.5 with its first kernel",
		inject: script("echo 'Red Hat Enterprise Linux Server release 7.5 (Maipo)' >/etc/redhat-release; echo 3.10.0-862.el7.x86_64 >" + tools.KernelFile)},
	{Name: "clock-skew", On: Worker, Effect: "date is 20 minutes behind", inject: func(s *scene) error { s.machine.Skew.Store(int64(-20 * time.Minute)); return nil }},
	{Name: "node-dns", On: Node, Effect: "dnsmasq is masked", inject: script("systemctl stop dnsmasq; systemctl mask dnsmasq")},
	{Name: "api-name", On: Worker, Effect: "The node's kubeconfig names a host that has left the DNS", needs: needsOld,
		inject: script(`sed -i 's|server: https://[^:]*|server: https://retired-api.example.com|' /etc/origin/node/system:node:*.kubeconfig`)},
	{Name: "kubelet-reach", On: Worker, Effect: "The node's name has left the DNS", needs: needsOld, inject: func(s *scene) error { s.machine.Net.Network().AddName(s.Host.NodeName, ""); return nil }},
	{Name: "other-node-certificate", On: Worker, Effect: "The node's kubeconfig has a certificate for its short name", inject: certifyOtherName},
	{Name: "package-availability", On: Cluster, Effect: "The repositories lack 3.10's hyperkube", inject: func(s *scene) error {
		s.Mirror.Retire(func(p *rpm.Package) bool { return p.Name == s.Cluster.Product.Prefix+"-hyperkube" })
		return nil
	}},
	{Name: "retired-mirror", On: Node, Effect: "openshift-ansible has left a 3.10 repository file that names the retired CentOS mirror", inject: nameRetiredMirror,
		needs: requires("an OKD cluster", func(c *blueprint.Cluster) bool { return !c.Product.Enterprise })},
	{Name: "image-availability", On: Cluster, Effect: "The registry lacks 3.10's control-plane image", inject: each((*blueprint.Cluster).Nodes, func(s *scene) error {
		s.machine.Docker.Withhold(func(image string) bool { return strings.Contains(image, "control-plane") })
		return nil
	})},
	{Name: "certificate-expiry", On: Master, Effect: "The master's certificate for etcd expired yesterday", inject: func(s *scene) error {
		signer, err := s.signer(s.Cluster.EtcdMembers()[0], "/etc/etcd/ca/ca")
		if err != nil {
			return err
		}
		return s.writePair("/etc/origin/master/master.etcd-client", signer.Issue(pki.Subject{CommonName: s.Host.NodeName, Client: true, Lifetime: -24 * time.Hour}))
	}},
	{Name: "signing-ca", On: Cluster, Effect: "Each master's ca.crt also holds the service signer's certificate",
		inject: each((*blueprint.Cluster).Masters, script("cd /etc/origin/master; cat service-signer.crt >>ca.crt"))},
	{Name: "loopback-identity", On: Master, Effect: "The master's own kubeconfig has a certificate that the API does not know", inject: anonymousLoopback},
	{Name: "missing-file", On: Master, Effect: "The scheduler's policy has been deleted", inject: script("rm /etc/origin/master/scheduler.json")},
	{Name: "htpasswd-users", On: Cluster, Effect: "The first master alone has an htpasswd provider with a user; it shows with several masters", inject: addPasswordFile},
	{Name: "admission-order", On: Master, Effect: "The master has a list of admission plug-ins of its own",
		inject: setting(masterConfig, []string{"NamespaceLifecycle", "ServiceAccount"}, "admissionConfig", "pluginOrderOverride")},
	{Name: "master-environment", On: Master, Effect: "The API and the controllers have different proxies",
		inject: script("for part in api controllers; do echo HTTPS_PROXY=http://$part-proxy.example.com:3128 >>/etc/sysconfig/$prefix-master-$part; done")},
	{Name: "master-unit-loss", On: Master, Effect: "A drop-in gives the API a variable", inject: script(
		`mkdir -p /etc/systemd/system/$prefix-master-api.service.d; printf '[Service]\nEnvironment=GOGC=50\n' >/etc/systemd/system/$prefix-master-api.service.d/50-memory.conf`)},
	{Name: "etcd-space", On: Member, Effect: "etcd.conf has a quota that the data exceeds",
		inject: script("sed -i 's/^ETCD_QUOTA_BACKEND_BYTES=.*/ETCD_QUOTA_BACKEND_BYTES=16/' /etc/etcd/etcd.conf")},
	{Name: "pending-requests", On: Cluster, Effect: "A certificate request has no answer", inject: fileRequest},
	{Name: "node-selector", On: Worker, Effect: "A project selects the node by a label that its group overwrites", inject: selectByOldLabel},
	{Name: "shared-budget", On: Worker, Effect: "Two budgets cover one pod", inject: inTurn(placeLedger, objects("shared-budgets.yaml"))},
	{Name: "pinned-budget", On: Worker, Effect: "A budget spares one of two pods, and both can run on this node alone", inject: objects("pinned-budget.yaml")},
	{Name: "slow-pods", On: Worker, Effect: "A pod has a day to end in", inject: objects("slow.yaml")},
	{Name: "stuck-pods", On: Worker, Effect: "A pod should have ended an hour ago", inject: strandPod},
	{Name: "batch-room", On: Cluster, Effect: "A pod can run only on the last two workers; it shows if they may be out together", inject: objects("paired.yaml"),
		needs: requires("three workers", func(c *blueprint.Cluster) bool { return len(c.Workers()) >= 3 })},
}

func (s *scene) writePair(stem string, pair pki.Pair) error {
	return errors.Join(s.machine.FS.WriteFile(stem+".crt", pair.Cert, 0o644), s.machine.FS.WriteFile(stem+".key", pair.Key, 0o600))
}

func (s *scene) writeKubeconfig(file, server, user string, pair pki.Pair) error {
	config := pki.NewKubeconfig(s.Cluster.URL(server), s.CA.Cert, user, pki.User{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key})
	return s.machine.FS.WriteFile(file, config.YAML(), 0o600)
}

func certifyOtherName(s *scene) error {
	short, _, _ := strings.Cut(s.Host.NodeName, ".")
	if short == s.Host.NodeName {
		short += ".localdomain"
	}
	pair := s.CA.Issue(pki.Subject{CommonName: "system:node:" + short, Groups: []string{"system:nodes"}, Client: true})
	return s.writeKubeconfig("/etc/origin/node/system:node:"+s.Host.NodeName+".kubeconfig", s.Cluster.APIHost, "system:node:"+short, pair)
}

func anonymousLoopback(s *scene) error {
	const user = "system:openshift-master"
	pair := pki.NewCA("an-earlier-signer").Issue(pki.Subject{CommonName: user, Groups: []string{"system:masters"}, Client: true})
	return s.writeKubeconfig("/etc/origin/master/openshift-master.kubeconfig", s.Host.NodeName, user, pair)
}

func nameRetiredMirror(s *scene) error {
	s.Mirror.Withdraw(retiredMirror)
	content := "[centos-openshift-origin310]\nname=CentOS OpenShift Origin\nbaseurl=" + retiredMirror +
		"\nenabled=1\ngpgcheck=1\ngpgkey=file:///etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-SIG-PaaS\n"
	return s.machine.FS.WriteFile("/etc/yum.repos.d/CentOS-OpenShift-Origin310.repo", []byte(content), 0o644)
}

func addPasswordFile(s *scene) error {
	provider := apiserver.Object{"name": "break-glass", "challenge": true, "login": true, "mappingMethod": "claim", "provider": apiserver.Object{
		"apiVersion": "v1", "kind": "HTPasswdPasswordIdentityProvider", "file": "/etc/origin/master/break-glass",
	}}
	return errors.Join(s.run("echo 'on-call:{SHA}0000000000000000000000000000' >/etc/origin/master/break-glass"), s.editYAML(masterConfig, func(config apiserver.Object) {
		config.Set(append(config.List("oauthConfig", "identityProviders"), provider), "oauthConfig", "identityProviders")
	}))
}

func fileRequest(s *scene) error {
	request, err := pki.NewRequest(pki.NewKey(), pki.Subject{CommonName: "system:node:forgotten.example.com", Groups: []string{"system:nodes"}})
	if err != nil {
		return err
	}
	_, err = s.admin.Create(apiserver.Object{
		"apiVersion": "certificates.k8s.io/v1beta1", "kind": "CertificateSigningRequest", "metadata": apiserver.Object{"name": "node-csr-forgotten"},
		"spec": apiserver.Object{"request": request, "usages": []string{"server auth", "digital signature", "key encipherment"}},
	}.Clone())
	return err
}

func selectByOldLabel(s *scene) error {
	keys := slices.Sorted(maps.Keys(s.Host.Labels))
	if len(keys) == 0 {
		return errors.New("the node has no label")
	}
	if err := s.update(apiserver.Nodes, "", s.Host.NodeName, func(node apiserver.Object) { node.Set("legacy", "metadata", "labels", keys[0]) }); err != nil {
		return err
	}
	_, err := s.admin.Create(apiserver.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": apiserver.Object{
		"name": fmt.Sprint("archive", s.Number()), "annotations": apiserver.Object{"openshift.io/node-selector": keys[0] + "=legacy"},
	}})
	return err
}

// LastTwoWorkers lists their Nodes' names.
func (s *scene) LastTwoWorkers() []string {
	workers := s.Cluster.Workers()
	return []string{workers[len(workers)-2].NodeName, workers[len(workers)-1].NodeName}
}

// strandPod leaves a deleted pod behind a finalizer that nothing removes.
func strandPod(s *scene) error {
	if err := objects("stuck.yaml")(s); err != nil {
		return err
	}
	return s.admin.Delete(apiserver.Pods, "accounts", fmt.Sprint("export", s.Number()), apiserver.DeleteOptions{GraceSeconds: -3600})
}
