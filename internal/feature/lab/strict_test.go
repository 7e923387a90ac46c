package lab

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
)

const (
	oneMaster = `[OSEv3:children]
masters
nodes
[OSEv3:vars]
openshift_master_identity_providers=[{'name': 'people', 'kind': 'HTPasswdPasswordIdentityProvider'}]
openshift_master_audit_config={'enabled': true, 'auditFilePath': '/var/log/audit.log'}
[masters]
m1
[nodes]
m1
n[1:2]
`
	threeMasters = "[masters]\nm[1:3]\n[etcd]\nm[1:3]\n[nodes]\nm[1:3]\nn[1:2]\n"
)

// Pieces of an upgrade, written here so that the lab is tested apart from okdup's steps.
const (
	install310 = `
		printf '[new]\nbaseurl=https://vault.centos.org/7.9.2009/paas/x86_64/openshift-origin310/\ngpgcheck=0\n' >/etc/yum.repos.d/new.repo
		yum -q -y --disableexcludes=main install 'origin-node-3.10*' 'origin-3.10*' 'origin-clients-3.10*'
	`
	saveSnapshot = ". /etc/profile; etcdctl3 snapshot save /root/snapshot.db\n"
	allowSigning = `
		sed -i 's|^  controllerArguments:|& {cluster-signing-cert-file: [/etc/origin/master/ca.crt], cluster-signing-key-file: [/etc/origin/master/ca.key]}|' /etc/origin/master/master-config.yaml
		systemctl restart origin-master-controllers
	`
	// runStaticPods restarts a 3.9 node so that it reads manifests.
	runStaticPods = `
		mkdir -p /etc/origin/node/pods
		sed -i 's|^podManifestConfig:|& {path: /etc/origin/node/pods, fileCheckIntervalSeconds: 20}|' /etc/origin/node/node-config.yaml
		systemctl restart origin-node
	`
)

// staticPod is a script that writes the manifest of a privileged pod with these host folders.
func staticPod(name, command string, folders ...string) string {
	var mounts, volumes []string
	for i, folder := range folders {
		mounts = append(mounts, fmt.Sprintf("{name: v%d, mountPath: %s}", i, folder))
		volumes = append(volumes, fmt.Sprintf("{name: v%d, hostPath: {path: %s}}", i, folder))
	}
	return fmt.Sprintf(`cat >/etc/origin/node/pods/%s.yaml <<'END'
{apiVersion: v1, kind: Pod, metadata: {name: %[1]s}, spec: {hostNetwork: true, volumes: [%s], containers: [
 {name: %[1]s, image: "openshift/origin-node:v3.10", securityContext: {privileged: true}, command: [bash, -c, %[3]q], volumeMounts: [%s]}]}}
END
`, name, strings.Join(volumes, ", "), command, strings.Join(mounts, ", "))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// until repeats a script until it succeeds.
func until(t *testing.T, l *Lab, host, script string) {
	t.Helper()
	eventually(t, host+": "+script, func() bool { _, code := l.Exec(host, script); return code == 0 })
}

func awaitHealth(t *testing.T, l *Lab) {
	t.Helper()
	for _, h := range l.cluster.Nodes() {
		until(t, l, h.Name, "systemctl is-active origin-node")
	}
	eventually(t, "a healthy cluster", func() bool { return l.nodeNotReady() == "" && l.workloadNotReady() == "" })
}

func TestUnitsDoNotStartOnBrokenFiles(t *testing.T) {
	t.Parallel()
	l := start(t, oneMaster)
	for _, c := range []struct{ host, unit, file, damage, complaint string }{
		{"n1", "origin-node", "/etc/origin/node/node-config.yaml", "echo '{' >>", "node-config.yaml"},
		{"n1", "origin-node", "/usr/bin/openshift", "rm", "Failed at step EXEC"},
		{"n1", "dnsmasq", "/etc/dnsmasq.d/origin-dns.conf", "echo cache-size=many >>", "bad option at line"},
		{"m1", "origin-master-api", "/etc/origin/htpasswd", "rm", "could not read file"},
		{"m1", "origin-master-controllers", "/etc/origin/master/master-config.yaml", "sed -i /^kind:/d", "no kind"},
		{"m1", "etcd", "/var/lib/etcd/member/snap/db", "chown root", "permission denied"},
	} {
		output, code := l.Exec(c.host, fmt.Sprintf("cp -a %[1]s /tmp/kept; %[2]s %[1]s; systemctl restart %[3]s", c.file, c.damage, c.unit))
		if journal := l.machines[c.host].Systemd.Journal(c.unit); code == 0 || !strings.Contains(journal, c.complaint) {
			t.Errorf("%s after %q: status %d, %s\n%s", c.unit, c.damage, code, output, journal)
		}
		run(t, l, c.host, fmt.Sprintf("cp -a /tmp/kept %s; systemctl restart %s", c.file, c.unit))
	}
}

func TestHostsAnswerAsRealOnes(t *testing.T) {
	t.Parallel()
	l := start(t, oneMaster)
	run(t, l, "m1", `printf '[gone]\nbaseurl=http://gone.example.com/7/$basearch\n' >/etc/yum.repos.d/gone.repo`)
	for _, c := range []struct {
		script string
		code   int
		want   string
	}{
		{"ip -o addr", 0, "1: lo    inet 127.0.0.1/8 scope host lo\\       valid_lft forever preferred_lft forever\n1: lo    inet6 ::1/128"},
		{"ip -4 -o addr show eth0 | wc -l", 0, "1\n"},
		{"/usr/bin/oc version", 0, "oc v3.9.0"},
		{"for image in {pod,deployer}:v3.10{,.0}; do docker pull openshift/origin-$image || exit; done", 0, "origin-deployer:v3.10.0"},
		{"docker pull openshift/origin-pod:v3.10.1", 1, "not found"},
		{"yum -q makecache", 1, "failure: repodata/repomd.xml from gone: [Errno 256]"},
		{"repoquery origin", 1, "failure: repodata/repomd.xml from gone"},
		{"yum --disablerepo='go*' makecache", 0, "Metadata Cache Created"},
		{"yum --disablerepo='*' --enablerepo=gone makecache", 1, "from gone"},
		{"yum --setopt=gone.skip_if_unavailable=true makecache", 0, "/7/x86_64/repodata/repomd.xml: [Errno 14]"},
	} {
		if output, code := l.Exec("m1", c.script); code != c.code || !strings.Contains(output, c.want) {
			t.Errorf("%s: status %d, want %d and %q in\n%s", c.script, code, c.code, c.want, output)
		}
	}
}

func TestRegistryStorageFollowsTheInventory(t *testing.T) {
	t.Parallel()
	for kind, want := range map[string]string{"": "emptyDir", "object": "emptyDir", "nfs": "persistentVolumeClaim", "hostpath": "persistentVolumeClaim"} {
		l := start(t, oneMaster+"[OSEv3:vars]\nopenshift_hosted_registry_storage_kind="+kind+"\n")
		volumes := l.store.Get(apiserver.DeploymentConfigs, "default", "docker-registry").List("spec", "template", "spec", "volumes")
		if !slices.ContainsFunc(volumes, func(v apiserver.Object) bool { return v.Str("name") == "registry-storage" && v.Get(want) != nil }) {
			t.Errorf("storage %q gives the volumes %v", kind, volumes)
		}
		l.Close()
	}
}

func TestStaticPodSeesOnlyItsMounts(t *testing.T) {
	t.Parallel()
	l := start(t, oneMaster)
	run(t, l, "m1", runStaticPods+staticPod("look", "echo private >/etc/note; ls -d /etc/origin/* >/srv/seen.new; mv /srv/seen.new /srv/seen; sleep 1d", "/etc/origin/master", "/srv"))
	until(t, l, "m1", "test -e /srv/seen")
	if got := run(t, l, "m1", "cat /srv/seen; test ! -e /etc/note"); got != "/etc/origin/master\n" {
		t.Errorf("the pod sees %q", got)
	}
}

func TestNodeNeedsCertificatesAndNetworkPods(t *testing.T) {
	t.Parallel()
	l := start(t, oneMaster)
	node := func() apiserver.Object { return l.store.Get(apiserver.Nodes, "", "n1") }
	at310 := func() bool { return strings.HasPrefix(node().Str("status", "nodeInfo", "kubeletVersion"), "v1.10") }
	run(t, l, "m1", allowSigning)
	const startKubelet = `cd /etc/origin/node; mkdir -p pods
		systemd-run --unit=kubelet hyperkube kubelet --cgroup-driver=systemd --network-plugin=cni --pod-infra-container-image=openshift/origin-pod:v3.10 \
			--pod-manifest-path=$PWD/pods --kubeconfig=$PWD/node.kubeconfig --bootstrap-kubeconfig=$PWD/system:node:n1.kubeconfig`
	run(t, l, "n1", "systemctl stop origin-node openvswitch"+install310+startKubelet)
	eventually(t, "a request, and the node to be missed", func() bool { return len(l.store.List(apiserver.CSRs, "")) > 0 && !node().Ready() })
	if at310() {
		t.Fatal("the kubelet reported without a certificate")
	}
	run(t, l, "m1", "oc adm certificate approve "+l.store.List(apiserver.CSRs, "")[0].Name())
	eventually(t, "the 3.10 kubelet", at310)
	eventually(t, "the node to be Ready on 3.9's stale CNI file", func() bool { return node().Ready() })
	run(t, l, "m1", `oc create -f - <<<'{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {nodeName: n1, containers: [{name: c, image: app}]}}'`)
	served := func() bool { return l.store.Get(apiserver.Pods, "default", "app").Ready() }
	eventually(t, "the violation", func() bool { return broken(l, audit.NoNetwork) })
	run(t, l, "n1", "rm /etc/cni/net.d/*; systemctl stop kubelet;"+startKubelet)
	eventually(t, "the node to miss its CNI file", func() bool { return !node().Ready() })
	run(t, l, "n1", staticPod("sdn", "exec openshift start network --config=/etc/origin/node/node-config.yaml", "/etc/origin/node", "/run", "/etc/cni/net.d"))
	until(t, l, "n1", "docker logs $(docker ps -q -f name=k8s_sdn_) | grep 'waiting for OVS'")
	if node().Ready() || served() {
		t.Fatal("the node or its pod is ready without Open vSwitch")
	}
	run(t, l, "n1", staticPod("ovs", "/usr/share/openvswitch/scripts/ovs-ctl start; exec sleep 1d", "/run/openvswitch"))
	eventually(t, "the node and its pod to be ready", func() bool { return node().Ready() && served() })
	run(t, l, "n1", "rm /etc/origin/node/pods/ovs.yaml")
	eventually(t, "the pod to lose its network", func() bool { return !served() })
	if !node().Ready() {
		t.Fatal("the node's status shows more than a kubelet knows")
	}

	run(t, l, "n1", "rpm -e --nodeps origin-hyperkube; yum -q -y --disableexcludes=main downgrade origin origin-node origin-clients origin-sdn-ovs")
	if err := l.Reboot("n1"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the node to work at 3.9 again", func() bool { return node().Ready() && !at310() })
}

func TestHostsSurviveAReboot(t *testing.T) {
	t.Parallel()
	l := start(t, threeMasters)
	for _, host := range []string{"n1", "m2"} {
		if err := l.Reboot(host); err != nil {
			t.Fatal(err)
		}
	}
	until(t, l, "m2", "systemctl is-active origin-master-controllers && systemctl is-active etcd")
	awaitHealth(t, l)
	if violations := l.Violations(); len(violations) > 0 {
		t.Errorf("violations: %v", violations)
	}
}

func TestRestoredEtcdServesTheSnapshot(t *testing.T) {
	t.Parallel()
	l := start(t, threeMasters)
	create := `oc create -f - <<<'{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}'` + "\n"
	snapshot := run(t, l, "m1", fmt.Sprintf(create+saveSnapshot+create, "earlier", "later")+"exec >/dev/null")
	if !strings.Contains(snapshot, "Snapshot saved") {
		t.Fatal(snapshot)
	}
	snapshot = run(t, l, "m1", "base64 /root/snapshot.db")
	for _, host := range []string{"m1", "m2", "m3"} {
		run(t, l, host, "systemctl stop origin-master-controllers origin-master-api etcd; base64 -d >snapshot.db <<END\n"+snapshot+"END")
	}
	const restore = `. /etc/etcd/etcd.conf
		ETCDCTL_API=3 etcdctl snapshot restore %s --data-dir /var/lib/etcd --name "$ETCD_NAME" --initial-cluster "$ETCD_INITIAL_CLUSTER" \
			--initial-cluster-token restored --initial-advertise-peer-urls "$ETCD_INITIAL_ADVERTISE_PEER_URLS"`
	run(t, l, "m1", "sed s/earlier/altered/ snapshot.db >altered.db")
	for _, c := range [][3]string{{"", "snapshot.db", "exists"}, {"rm -r /var/lib/etcd;", "altered.db", "expected sha256"}} {
		if output, code := l.Exec("m1", c[0]+fmt.Sprintf(restore, c[1])); code == 0 || !strings.Contains(output, c[2]) {
			t.Errorf("restoring %s: status %d, %s", c[1], code, output)
		}
	}
	for _, host := range []string{"m1", "m2"} {
		run(t, l, host, "rm -rf /var/lib/etcd;"+fmt.Sprintf(restore, "snapshot.db")+"; chown -R etcd:etcd /var/lib/etcd; systemctl --no-block start etcd")
	}
	run(t, l, "m1", "systemctl start origin-master-api origin-master-controllers")
	if got := run(t, l, "m1", "oc get configmaps -o name"); !strings.Contains(got, "earlier") || strings.Contains(got, "later") {
		t.Errorf("after the restore: %s", got)
	}
	run(t, l, "m3", "systemctl --no-block start etcd")
	until(t, l, "m3", ". /etc/profile; etcdctl3 endpoint health | grep 'is unhealthy: Service Unavailable'")
	awaitHealth(t, l)
	if violations := l.Violations(); len(violations) > 0 {
		t.Errorf("violations: %v", violations)
	}
}
