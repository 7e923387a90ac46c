package templates_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/okdup/okdup/templates"
)

func launcherSandbox(t *testing.T) (*sandbox, string) {
	s := newSandbox(t)
	s.write("/etc/origin/node/bootstrap.kubeconfig", "")
	s.stub("oc", "echo Q0E=")
	s.stub("/usr/bin/openshift-node-config", `echo '--max-pods=250 "--eviction-hard=memory.available<1Gi, x"'`)
	s.stub("/usr/bin/hyperkube", `printf '[%s]' "$@"`)
	return s, contentOf(must(templates.NodeService(templates.Origin)), "openshift-node")
}

func TestLauncherStartsTheKubelet(t *testing.T) {
	s, launcher := launcherSandbox(t)
	s.write("/etc/origin/node/client-ca.crt", "")
	s.env = []string{"DEBUG_LOGLEVEL=4"}
	if got, want := s.wantExit(0, launcher), "[kubelet][--v=4][--max-pods=250][--eviction-hard=memory.available<1Gi, x]"; got != want {
		t.Errorf("arguments %s, want %s", got, want)
	}
	s.wantFile("/etc/origin/node/client-ca.crt", "CA")
	s.wantCalls("openshift-node-config", "openshift-node-config --config=/etc/origin/node/bootstrap-node-config.yaml")

	s.write("/etc/origin/node/node-config.yaml", "")
	s.wantExit(0, launcher)
	s.wantCalls("oc")
	s.wantCalls("openshift-node-config", "openshift-node-config --config=/etc/origin/node/node-config.yaml")

	const code = "--a=$(echo ran) `echo ran` \\$HOME \""
	s.stub("/usr/bin/openshift-node-config", "printf %s '"+strconv.Quote(code)+"'")
	s.wantExit(0, launcher)
	s.wantCalls("hyperkube", "hyperkube kubelet --v=4 "+code)

	s.stub("/usr/bin/openshift-node-config", "exit 255")
	s.wantExit(255, launcher)
	s.wantCalls("hyperkube")
}

func TestLauncherLeavesNoBrokenCA(t *testing.T) {
	s, launcher := launcherSandbox(t)
	for _, oc := range []string{"exit 1", "true", "echo '<no value>'", "echo Q0E=; exit 1"} {
		s.stub("oc", oc)
		s.wantExit(1, launcher)
		s.wantFile("/etc/origin/node/client-ca.crt", noFile)
		s.wantFile("/etc/origin/node/client-ca.crt.new", noFile)
		s.wantCalls("hyperkube")
	}
}

func masterTool(name string) string { return contentOf(templates.MasterTools(), name) }

func TestMasterToolsBeforeStaticPods(t *testing.T) {
	s := newSandbox(t)
	s.stub("systemctl", "[[ $2 == origin-master-api.service ]]")
	s.stub("journalctl", "")
	s.stub("etcdctl", "exit 7")
	s.wantExit(0, masterTool("master-restart"), "api")
	s.wantCalls("systemctl restart", "systemctl restart origin-master-api.service")
	s.wantExit(0, masterTool("master-logs"), "api", "api", "-n", "5")
	s.wantCalls("journalctl", "journalctl -u origin-master-api.service -n 5")
	s.wantExit(7, masterTool("master-exec"), "etcd", "etcd", "etcdctl", "ls")
	for _, name := range []string{"master-restart", "master-logs", "master-exec"} {
		if out := s.wantExit(1, masterTool(name)); !strings.Contains(out, "usage: "+name) {
			t.Errorf("%s without arguments says %q", name, out)
		}
	}
}

func TestMasterToolsWithStaticPods(t *testing.T) {
	s := newSandbox(t)
	s.write("/etc/origin/node/pods/apiserver.yaml", "")
	s.stub("systemctl", "exit 1")
	s.stub("timeout", "")
	s.stub("docker", `case $* in
		ps*.Label*name=POD*component=api) echo uid1 ;;
		ps*.ID*name=POD*component=api) echo sandbox1 ;;
		ps*name=api*pod.uid=uid1) echo container1 ;;
	esac`)
	s.wantExit(0, masterTool("master-restart"), "api")
	s.wantCalls("docker stop", "docker stop sandbox1 --time 30")
	s.wantCalls("timeout", "timeout 60 docker wait container1")
	s.wantExit(0, masterTool("master-logs"), "api", "api", "--tail=5")
	s.wantCalls("docker logs", "docker logs --tail=5 container1")
	s.wantExit(0, masterTool("master-exec"), "api", "api", "ls", "-l")
	s.wantCalls("docker exec", "docker exec container1 ls -l")

	s.wantExit(1, masterTool("master-exec"), "api", "other", "ls")
	s.wantExit(1, masterTool("master-exec"), "etcd", "etcd", "ls")
	s.wantExit(1, masterTool("master-logs"), "etcd", "etcd")
	s.wantExit(1, masterTool("master-restart"), "controllers")

	s.write("/etc/origin/node/pods/controller.yaml", "")
	s.wantExit(0, masterTool("master-restart"), "controllers")
	s.wantCalls("docker stop")

	s.stub("docker", "exit 3")
	s.wantExit(3, masterTool("master-restart"), "controllers")
}

func TestMasterToolsOnCRIO(t *testing.T) {
	tool := func(name string) string { return contentOf(templates.CRIOMasterTools(), name) }
	s := newSandbox(t)
	s.write("/etc/origin/node/pods/apiserver.yaml", "")
	s.stub("systemctl", "exit 1")
	s.stub("crictl", `case $* in
		pods*component=api) echo sandbox1 ;;
		"inspectp sandbox1") echo '    "io.kubernetes.pod.uid": "uid1",' ;;
		ps*name=api*pod.uid=uid1) echo container1 ;;
	esac`)
	s.wantExit(0, tool("master-restart"), "api")
	s.wantCalls("crictl stopp", "crictl stopp sandbox1")
	s.wantExit(0, tool("master-logs"), "api", "api", "--tail=5")
	s.wantCalls("crictl logs", "crictl logs --tail=5 container1")
	s.wantExit(0, tool("master-exec"), "api", "api", "ls", "-l")
	s.wantCalls("crictl exec", "crictl exec container1 ls -l")

	s.wantExit(1, tool("master-exec"), "api", "other", "ls")
	s.wantExit(1, tool("master-logs"), "etcd", "etcd")
	s.wantExit(1, tool("master-restart"), "controllers")
}

func TestEtcdProfile(t *testing.T) {
	s := newSandbox(t)
	s.write("/etc/etcd/etcd.conf", "#ETCD_PEER_KEY_FILE=old\nETCD_PEER_CERT_FILE=\"c\"\nETCD_PEER_KEY_FILE=k\n"+
		"ETCD_PEER_TRUSTED_CA_FILE=ca\nETCD_ADVERTISE_CLIENT_URLS=https://192.0.2.10:2379\n")
	s.stub("etcdctl", `echo "$ETCDCTL_API $#"`)
	s.stub("/usr/local/bin/master-exec", `echo "pod $1 $2"; shift 2; "$@"`)
	profile := string(templates.EtcdProfile().Content)
	if got := s.wantExit(0, profile+"etcdctl3 get 'a b'"); got != "3 10\n" {
		t.Errorf("on the host: %q", got)
	}
	s.wantCalls("etcdctl", "etcdctl --cert c --key k --cacert ca --endpoints https://192.0.2.10:2379 get a b")
	s.write("/etc/origin/node/pods/etcd.yaml", "")
	if got := s.wantExit(0, profile+"etcdctl2 ls"); got != "pod etcd etcd\n2 9\n" {
		t.Errorf("in the pod: %q", got)
	}
	s.wantCalls("etcdctl", "etcdctl --cert-file c --key-file k --ca-file ca --endpoints https://192.0.2.10:2379 ls")
}

func dispatcherSandbox(t *testing.T) (*sandbox, string) {
	s := newSandbox(t)
	s.write("/etc/resolv.conf", "search example.com cluster.local\nnameserver 192.0.2.53\noptions ndots:2\n")
	s.write("/etc/dnsmasq.d/origin-upstream-dns.conf", "server=192.0.2.99\n")
	s.write("/etc/origin/node/resolv.conf", "")
	s.stub("/sbin/ip", `if [[ $2 == list ]]; then echo default via 192.0.2.1 dev eth0; else echo 192.0.2.1 dev eth0 src 192.0.2.10 uid 0; fi`)
	s.stub("systemctl", "")
	s.stub("cp", `cat "$2" >"$3"`)
	s.env = []string{"DEVICE_IFACE=eth0"}
	return s, contentOf(must(templates.DNS(templates.DNSOptions{})), "99-origin-dns.sh")
}

func TestDispatcherPointsTheHostAtDnsmasq(t *testing.T) {
	s, dispatcher := dispatcherSandbox(t)
	for _, restarts := range [][]string{{"systemctl restart dnsmasq"}, nil} {
		s.wantExit(0, dispatcher, "eth0", "up")
		s.wantCalls("systemctl restart", restarts...)
		s.wantFile("/etc/dnsmasq.d/origin-upstream-dns.conf", "server=192.0.2.53\n")
		s.wantFile("/etc/origin/node/resolv.conf", "nameserver 192.0.2.53\n")
		s.wantFile("/etc/resolv.conf", "# Pointed at dnsmasq by /etc/NetworkManager/dispatcher.d/99-origin-dns.sh\n"+
			"options ndots:2\nsearch cluster.local example.com\nnameserver 192.0.2.10\n")
	}
}

func TestDispatcherLeavesWorkingDNSAlone(t *testing.T) {
	s, dispatcher := dispatcherSandbox(t)
	s.wantExit(0, dispatcher, "eth0", "down")
	s.wantCalls("cp")
	s.wantExit(0, "DEVICE_IFACE=eth1\n"+dispatcher, "eth1", "up")
	s.wantCalls("cp")

	s.write("/etc/resolv.conf", "nameserver 192.0.2.10\n")
	s.stub("systemctl", "exit 3")
	s.wantExit(0, dispatcher, "eth0", "dhcp4-change")
	s.wantCalls("systemctl restart", "systemctl restart dnsmasq")
	s.wantCalls("cp")
}
