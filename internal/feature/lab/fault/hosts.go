package fault

import (
	"errors"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

const runawayLog = "/var/log/messages-runaway"

// Most standing faults have the name of the check that is there to find them.
var onHosts = []Fault{
	{Name: "no-old-packages", On: Cluster, Effect: "The repositories no longer offer 3.9's packages", inject: retireOldPackages},
	{Name: "dead-repository", On: Node, Effect: "An enabled yum repository does not answer", Mend: "rm /etc/yum.repos.d/site-tools.repo",
		inject: script(`printf '[site-tools]\nname=Site tools\nbaseurl=http://repo.example.com/el7/$basearch/\ngpgcheck=0\n' >/etc/yum.repos.d/site-tools.repo`)},
	{Name: "repository-key", On: Node, Effect: "The key that signs OKD's packages is missing", inject: script("rm /etc/pki/rpm-gpg/RPM-GPG-KEY-CentOS-SIG-PaaS"),
		needs: requires("an OKD cluster", func(c *blueprint.Cluster) bool { return !c.Product.Enterprise })},
	{Name: "release", On: Node, Effect: "The node package is 3.7's", inject: func(s *scene) error { return s.relabel(s.Cluster.Product.Prefix+"-node", "3.7.2") }},
	{Name: "service-options", On: Node, Effect: "The node service has a flag of its own in OPTIONS",
		inject: script(`sed -i 's/^OPTIONS=.*/OPTIONS="--loglevel=2 --disable=dns"/' /etc/sysconfig/$prefix-node`)},
	{Name: "node-config-loss", On: Node, Effect: "node-config.yaml has a setting that its group lacks",
		inject: setting(nodeConfig, []string{"70"}, "kubeletArguments", "image-gc-high-threshold")},
	{Name: "node-file-loss", On: Node, Effect: "The node's unit has a limit that was raised by hand",
		inject: script("sed -i 's/^LimitNOFILE=.*/LimitNOFILE=131072/' /etc/systemd/system/$prefix-node.service; systemctl daemon-reload")},
	{Name: "loose-labels", On: Cluster, Effect: "The masters' Nodes have a label that was set by hand", inject: each((*blueprint.Cluster).Masters, labelNode)},
	{Name: "bootstrap-credentials", On: Node, Effect: "The certificate in the node's kubeconfig has expired", inject: expireCredentials},
	{Name: "unsupported-atomic", On: Node, Effect: "The host is an Atomic Host", inject: script("touch /run/ostree-booted")},
	{Name: "unsupported-crio", On: Node, Effect: "The node is set to use a remote runtime, and has no package of CRI-O", inject: setting(nodeConfig, []string{"remote"}, "kubeletArguments", "container-runtime")},
	{Name: "storage-backend", On: Master, Effect: "The master is set to keep its data in etcd 2's format",
		inject: setting(masterConfig, []string{"etcd2"}, "kubernetesMasterConfig", "apiServerArguments", "storage-backend")},
	{Name: "loopback-kubeconfig", On: Master, Effect: "The master's own kubeconfig names no context",
		inject: setting("/etc/origin/master/openshift-master.kubeconfig", "", "current-context")},
	{Name: "master-files", On: Master, Effect: "The scheduler's policy lies where no static pod sees it", inject: inTurn(
		script("mv /etc/origin/master/scheduler.json /etc/scheduler.json"), setting(masterConfig, "/etc/scheduler.json", "kubernetesMasterConfig", "schedulerConfigFile"))},
	{Name: "audit-log", On: Master, Effect: "The audit log lies where no static pod can write",
		inject: setting(masterConfig, apiserver.Object{"enabled": true, "auditFilePath": "/var/log/audit-api.log"}, "auditConfig")},
	{Name: "service-signer", On: Master, Effect: "The master has no service signing certificate", inject: inTurn(
		script("rm /etc/origin/master/service-signer.{crt,key}"), setting(masterConfig, apiserver.Object{}, "controllerConfig", "serviceServingCert"))},
	{Name: "default-selector", On: Master, Effect: "The default node selector was emptied by hand; it shows if the inventory sets one",
		inject: setting(masterConfig, "", "projectConfig", "defaultNodeSelector")},
	{Name: "one-cluster", On: Master, Effect: "The master has another cluster's CA", inject: replaceCA,
		needs: requires("two masters", func(c *blueprint.Cluster) bool { return len(c.Masters()) > 1 })},
	{Name: "etcd-members", On: Cluster, Effect: "etcd lists a member whose host is gone", inject: addDeadMember,
		needs: requires("two etcd hosts, or etcd would have no quorum", func(c *blueprint.Cluster) bool { return len(c.EtcdMembers()) > 1 })},
	{Name: "etcd-version", On: MasterEtcd, Effect: "yum has updated etcd to 3.3", needs: needsOld, inject: script("yum -q -y update etcd; systemctl restart etcd")},
	{Name: "unsupported-containerized", On: Node, Effect: "The host has no node package", inject: script("rpm -e --nodeps $prefix-node")},
	{Name: "node-name", On: Node, Effect: "The node service is stopped, and its Node is deleted", inject: inTurn(script(stopNode), deleteNode)},
	{Name: "node-ready", On: Node, Effect: "The node service is stopped", inject: inTurn(script(stopNode), awaitNotReady)},
	{Name: "master-health", On: Master, Effect: "The API is stopped", needs: needsOld, inject: script("systemctl stop $prefix-master-api")},
	{Name: "etcd-health", On: Member, Effect: "The etcd member is stopped", needs: needsOld, inject: script("systemctl stop etcd")},
	{Name: "host-config", On: Node, Effect: "node-config.yaml is not YAML", inject: script("echo 'kubeletArguments: [' >>" + nodeConfig)},
	{Name: "connection", On: Node, Effect: "The host takes no SSH connection", inject: func(s *scene) error { s.machine.Unplug(); return nil }},
	{Name: "disk-full", On: Node, Effect: "A log has filled the disk", Mend: "rm " + runawayLog, inject: fillDisk},
}

// A node without its package has no service either.
const stopNode = "! systemctl -q is-active $prefix-node || systemctl stop $prefix-node"

// each takes the hosts in turn.
func each(hosts func(*blueprint.Cluster) []*blueprint.Host, steps ...func(*scene) error) func(*scene) error {
	return func(s *scene) error {
		for _, h := range hosts(s.Cluster) {
			if err := inTurn(steps...)(s.on(h)); err != nil {
				return err
			}
		}
		return nil
	}
}

func retireOldPackages(s *scene) error {
	s.Mirror.Retire(func(p *rpm.Package) bool { return p.Version == s.Cluster.Product.Old })
	return nil
}

// relabel gives an installed package another version.
func (s *scene) relabel(name, version string) error {
	installed := s.machine.Packages.Get(name)
	if installed == nil {
		return errors.New(s.Host.Name + " has no package " + name)
	}
	older := *installed
	older.Version = version
	return s.machine.Packages.Install(&older)
}

func expireCredentials(s *scene) error {
	user := "system:node:" + s.Host.NodeName
	pair := s.CA.Issue(pki.Subject{CommonName: user, Groups: []string{"system:nodes"}, Client: true, Lifetime: -24 * time.Hour})
	return s.writeKubeconfig("/etc/origin/node/"+user+".kubeconfig", s.Cluster.APIHost, user, pair)
}

func replaceCA(s *scene) error {
	other := pki.NewCA("openshift-signer")
	return s.writePair("/etc/origin/master/ca", other.Pair)
}

func addDeadMember(s *scene) error {
	s.Etcd.AddDeadMember(&blueprint.Host{NodeName: "retired.example.com", IP: "192.0.2.99"})
	return nil
}

func deleteNode(s *scene) error {
	return s.admin.Delete(apiserver.Nodes, "", s.Host.NodeName, apiserver.DeleteOptions{})
}

func labelNode(s *scene) error {
	_, err := s.admin.Update(apiserver.Nodes, "", s.Host.NodeName, func(node apiserver.Object) { node.Set("r12", "metadata", "labels", "rack") })
	return err
}

func awaitNotReady(s *scene) error {
	return s.until("the node to be missed", func() bool { return !s.Store.Get(apiserver.Nodes, "", s.Host.NodeName).Ready() })
}

// fillDisk charges all free space to one file, without holding that much in memory.
func fillDisk(s *scene) error {
	disk := s.machine.FS
	if err := disk.Put(vfs.File(runawayLog, 0o600, "last message repeated 4294967295 times\n")); err != nil {
		return err
	}
	taken := disk.FreeSpace()
	disk.SetFreeSpace(0)
	s.machine.Events.OnChange(func(c event.Change) {
		if c.Kind == event.File && c.Name == runawayLog && c.Op != event.Attributes {
			disk.SetFreeSpace(max(taken, disk.FreeSpace()))
		}
	})
	return nil
}
