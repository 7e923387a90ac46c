package lab

import (
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/testkit/depth"
)

const grouped = `[OSEv3:children]
masters
nodes
[OSEv3:vars]
openshift_master_identity_providers=[{'name': 'people', 'kind': 'HTPasswdPasswordIdentityProvider'}]
[masters]
m[1:3]
[etcd]
m[1:3]
[nodes]
m[1:3] openshift_node_group_name=node-config-master
n[1:2] openshift_node_group_name=node-config-compute
`

func wantFailure(t *testing.T, l *Lab, host, script, complaint string) {
	t.Helper()
	if output, code := l.Exec(host, "set -e\n"+script); code == 0 || !strings.Contains(output, complaint) {
		t.Fatalf("want %q from\n%s\ngot status %d: %s", complaint, script, code, output)
	}
}

func mend(t *testing.T, l *Lab) {
	t.Helper()
	if err := l.Mend(); err != nil {
		t.Fatal(err)
	}
}

func TestFaultsStrikeOnceAndOnTheirHost(t *testing.T) {
	t.Parallel()
	const stopNode, pull = "systemctl stop origin-node", "docker pull openshift/origin-node:v3.10"
	crashes := func(image, command, complaint string) func(*testing.T, *Lab) {
		return func(t *testing.T, l *Lab) {
			pod := strings.Replace(staticPod("try", command+" && sleep 1d"), "openshift/origin-node:v3.10", image, 1)
			const newestLog = "docker logs $(docker ps -l -q -f name=k8s_try_) | grep "
			run(t, l, "m1", runStaticPods+pod)
			until(t, l, "m1", newestLog+complaint)
			mend(t, l)
			until(t, l, "m1", newestLog+"-E 'Version: 3|openshift v3'")
		}
	}
	for name, strike := range map[string]func(*testing.T, *Lab){
		"yum-fails": func(t *testing.T, l *Lab) {
			run(t, l, "n2", stopNode+install310)
			wantFailure(t, l, "n1", stopNode+install310, "Input/output error")
			run(t, l, "n1", "rpm -q origin-node-3.9.0"+install310)
		},
		"pull-fails@n2": func(t *testing.T, l *Lab) {
			run(t, l, "n1", pull)
			wantFailure(t, l, "n2", pull, "TLS handshake timeout")
			run(t, l, "n2", pull)
		},
		"connection-drop": func(t *testing.T, l *Lab) {
			if _, err := trySSH(t, l, "n1", stopNode+install310); err == nil {
				t.Error("the connection held")
			}
			until(t, l, "n1", "rpm -q origin-{node,sdn-ovs,clients}-3.10.0")
		},
		"reboot": func(t *testing.T, l *Lab) {
			run(t, l, "n1", "cp /proc/sys/kernel/random/boot_id /root/before;"+stopNode+install310)
			l.Exec("n1", "yum -y remove openvswitch")
			until(t, l, "n1", "test -e /proc/sys/kernel/random/boot_id && ! cmp /proc/sys/kernel/random/boot_id /root/before")
		},
		"kubelet-fails": func(t *testing.T, l *Lab) {
			wantFailure(t, l, "n1", stopNode+install310+"hyperkube kubelet --version", "error while loading shared libraries")
			mend(t, l)
			run(t, l, "n1", "hyperkube kubelet --version")
		},
		"etcd-pod-fails": crashes("quay.io/coreos/etcd:v3.2.22", "etcd --version", "SIGBUS"),
		"api-pod-fails":  crashes("openshift/origin-control-plane:v3.10", "openshift version", "'invalid ELF header'"),
		"drain-blocked@n1": func(t *testing.T, l *Lab) {
			pod := l.store.List(apiserver.Pods, "accounts")[0]
			cordon(t, l, "n1")
			if budgets := l.store.BudgetsOf(pod); pod.Str("spec", "nodeName") != "n1" || len(budgets) != 1 || budgets[0].Int("spec", "minAvailable") != 1 {
				t.Errorf("%s has the budgets %v", pod.Key(), budgets)
			}
			if mend(t, l); len(l.store.BudgetsOf(pod)) > 0 {
				t.Error("the budget is still there")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := start(t, oneMaster, name)
			if l.Faults()[0].Struck() {
				t.Fatal("it struck before the upgrade began")
			}
			if strike(t, l); !l.Faults()[0].Struck() {
				t.Error("the lab does not know that it struck")
			}
		})
	}
}

func cordon(t *testing.T, l *Lab, node string) {
	t.Helper()
	// A heartbeat of the kubelet can come between oc's read and its write.
	run(t, l, "m1", "for try in 1 2 3 4 5; do oc get node "+node+` -o json | sed 's/"spec": {/&"unschedulable": true,/; /resourceVersion/d' | oc replace -f - && break; done`)
}

func TestStandingFaultsOfHosts(t *testing.T) {
	t.Parallel()
	l := start(t, oneMaster, "no-old-packages", "dead-repository@n1", "disk-full@n2", "deployer-pod")
	wantFailure(t, l, "m1", "yumdownloader --disableexcludes=main origin-node-3.9.0", "No Match")
	wantFailure(t, l, "n1", "yum makecache", "failure: repodata/repomd.xml from site-tools")
	wantFailure(t, l, "n2", "echo text >/root/note", "No space left on device")
	for _, f := range l.Faults() {
		if f.Mend != "" {
			overSSH(t, l, f.MendOn, f.Mend)
		}
	}
	run(t, l, "n1", "yum makecache")
	run(t, l, "n2", "echo text >/root/note")
	if violations := l.Violations(); len(violations) > 0 {
		t.Errorf("mending before a backup counted as %v", violations)
	}

	deployers := l.store.List(apiserver.Pods, "accounts")
	if controller, _, _ := deployers[0].Controller(); controller != "" || len(deployers[0].List("metadata", "ownerReferences")) != 1 || !deployers[0].Ready() {
		t.Errorf("the deployer is %s", deployers[0].JSON())
	}
	cordon(t, l, "n2")
	eventually(t, "the deployer to end", func() bool { return len(l.store.List(apiserver.Pods, "accounts")) == 0 })
}

func TestHalfUpgraded(t *testing.T) {
	depth.Slow(t)
	t.Parallel()
	const state = `echo $(rpm -q --qf '%{version}' origin-node) $(origin-excluder status | cut -d' ' -f1) $(ls /etc/origin/node/pods 2>/dev/null)`
	const master, between = "3.10.0 exclude apiserver.yaml controller.yaml etcd.yaml", "3.10.0 unexclude etcd.yaml"
	for name, want := range map[string]map[string]string{
		"half-upgraded":         {"m1": master, "m3": master, "n1": "3.10.0 unexclude", "n2": "3.9.0 unexclude"},
		"half-upgraded-masters": {"m1": strings.Replace(master, "exclude", "unexclude", 1), "m2": between, "m3": between, "n1": "3.9.0 exclude"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := start(t, grouped, name)
			for host, want := range want {
				if got := strings.TrimSpace(run(t, l, host, state)); got != want {
					t.Errorf("%s has %q, want %q", host, got, want)
				}
			}
			if serving := l.plane.Serving(); serving["m1"] != "3.10" || len(serving) != 3 || (serving["m2"] == "3.9") != (name == "half-upgraded-masters") {
				t.Errorf("the APIs serve %v", serving)
			}
			awaitHealth(t, l)
			if violations := l.Violations(); len(violations) > 0 {
				t.Errorf("violations: %v", violations)
			}
			// The trap of openshift-ansible's own pods: they run on 3.9 nodes too.
			run(t, l, "m1", "oc delete pods -n openshift-sdn -l app=sdn")
			until(t, l, "n2", "test ! -e /etc/cni/net.d/80-openshift-network.conf")
		})
	}
}

func TestNewerBuildComesOnceEveryNodeHas310(t *testing.T) {
	t.Parallel()
	const list, pull = "yum -q --disableexcludes=main list origin-node-3.10.1", "docker pull openshift/origin-node:v3.10.1"
	l := start(t, oneMaster, "newer-build")
	for _, h := range l.cluster.Nodes() {
		wantFailure(t, l, "m1", pull, "not found")
		run(t, l, h.Name, "systemctl stop origin-node"+install310+"rpm -q origin-node-3.10.0")
	}
	run(t, l, "m1", list+" && "+pull)
}
