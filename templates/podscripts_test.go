package templates_test

import (
	"crypto/md5"
	"fmt"
	"strings"
	"testing"

	"github.com/okdup/okdup/templates"
)

const (
	liveConfig  = "/etc/origin/node/node-config.yaml"
	liveVolumes = "/etc/origin/node/volume-config.yaml"
	groupConfig = "/tmp/group/node-config.yaml"
	sysconfig   = "/etc/sysconfig/atomic-openshift-node"
	killKubelet = "pkill -U 0 -f (^|/)hyperkube kubelet "
	cniConfig   = "/etc/cni/net.d/80-openshift-network.conf"
)

// daemonSandbox prepares an enterprise node for one of the three DaemonSets.
func daemonSandbox(t *testing.T, name string) (*sandbox, podSpec) {
	s := newSandbox(t)
	options := templates.DaemonSetOptions{Product: templates.Enterprise, Image: testImage}
	pod := podOf(append(must(templates.Sync(options)), must(templates.SDN(options))...), name)
	for _, setting := range pod.Containers[0].Env {
		s.env = append(s.env, setting.Name+"="+setting.Value)
	}
	s.env = append(s.env, "NODE_NAME=n1")
	s.write("/var/run/secrets/kubernetes.io/serviceaccount/token", "token")
	s.write("/var/run/secrets/kubernetes.io/serviceaccount/ca.crt", "CA")
	s.stopAtSleep(1, "")
	return s, pod
}

// stopAtSleep sends the script TERM at its nth sleep. Earlier ones run meanwhile, at once.
func (s *sandbox) stopAtSleep(n int, meanwhile string) {
	s.stub("sleep", fmt.Sprintf("if [[ $(grep -c ^sleep /tmp/calls) -ge %d ]]; then kill $PPID; exit; fi\n%s", n, meanwhile))
}

func syncSandbox(t *testing.T) (*sandbox, string) {
	s, pod := daemonSandbox(t, "sync")
	s.write(sysconfig, "OPTIONS=a b\nBOOTSTRAP_CONFIG_NAME=compute\n")
	s.write("/etc/pki/ca-trust/source/anchors/openshift-ca.crt", "CA")
	s.write(groupConfig, "new\n")
	s.stub("oc", `if [[ $1 == extract ]]; then cp /tmp/group/* /etc/origin/node/tmp/; fi`)
	s.stub("openshift-node-config", `! grep -q invalid "${1#--config=}" && echo --a=b --node-labels=x=1,y=2 --node-labels=z=3`)
	for _, name := range []string{"systemctl", "pkill", "update-ca-trust"} {
		s.stub(name, "")
	}
	return s, pod.script()
}

func annotated(config string) string {
	return fmt.Sprintf("oc annotate --config=/etc/origin/node/node.kubeconfig node/n1 node.openshift.io/md5sum=%x --overwrite", md5.Sum([]byte(config)))
}

func TestSyncInstallsOnceAndRestartsOnce(t *testing.T) {
	s, sync := syncSandbox(t)
	for _, kills := range [][]string{{killKubelet}, nil} {
		s.wantExit(0, sync)
		s.wantFile(liveConfig, "new\n")
		s.wantCalls("openshift-node-config", "openshift-node-config --config=/etc/origin/node/node-config.yaml.new")
		s.wantCalls("oc label", "oc label --config=/etc/origin/node/node.kubeconfig node/n1 x=1 y=2 z=3 --overwrite")
		s.wantCalls("pkill", kills...)
		s.wantCalls("oc annotate", annotated("new\n"))
		s.wantCalls("update-ca-trust")
	}
	s.write("/tmp/group/volume-config.yaml", "quota\n")
	s.write("/etc/pki/ca-trust/source/anchors/openshift-ca.crt", "old CA")
	s.wantExit(0, sync)
	s.wantFile(liveVolumes, "quota\n")
	s.wantCalls("pkill", killKubelet)
	s.wantFile("/etc/pki/ca-trust/source/anchors/openshift-ca.crt", "CA")
	s.wantCalls("update-ca-trust", "update-ca-trust extract")
}

func TestSyncAddsTheNodeName(t *testing.T) {
	s, sync := syncSandbox(t)
	s.write("/etc/sysconfig/KUBELET_HOSTNAME_OVERRIDE", "n1.example.com\n")
	for _, config := range []string{"new\n", "new"} {
		s.write(groupConfig, config)
		s.wantExit(0, sync)
		s.wantFile(liveConfig, "new\nnodeName: n1.example.com\n")
		s.wantCalls("oc annotate", annotated("new\nnodeName: n1.example.com\n"))
	}
}

func TestSyncKeepsTheOldFileOnFailure(t *testing.T) {
	for message, spoil := range map[string]func(*sandbox){
		"is invalid":                 func(s *sandbox) { s.write(groupConfig, "invalid\n") },
		"has no node-config.yaml":    func(s *sandbox) { s.write(groupConfig, "") },
		"cannot fetch":               func(s *sandbox) { s.stub("oc", "exit 1") },
		"cannot label":               func(s *sandbox) { s.stub("oc", `[[ $1 == extract ]] && cp /tmp/group/* /etc/origin/node/tmp/`) },
		"sets BOOTSTRAP_CONFIG_NAME": func(s *sandbox) { s.write(sysconfig, "#BOOTSTRAP_CONFIG_NAME=compute\n") },
	} {
		t.Run(message, func(t *testing.T) {
			s, sync := syncSandbox(t)
			s.write(liveConfig, "old\n")
			s.write("/tmp/group/volume-config.yaml", "quota\n")
			spoil(s)
			if out := s.wantExit(0, sync); !strings.Contains(out, message) {
				t.Errorf("the log is %q", out)
			}
			s.wantFile(liveConfig, "old\n")
			s.wantFile(liveConfig+".new", noFile)
			s.wantFile(liveVolumes, noFile)
			s.wantCalls("pkill")
			s.wantCalls("oc annotate")
		})
	}
}

func TestSyncOwesTheRestartAcrossContainers(t *testing.T) {
	s, sync := syncSandbox(t)
	s.stub("pkill", "exit 1")
	s.wantExit(0, sync)
	s.wantCalls("oc annotate")
	s.stub("pkill", "")
	s.wantExit(0, sync)
	s.wantCalls("pkill", killKubelet)
	s.wantCalls("oc annotate", annotated("new\n"))
}

func TestSyncOnLaterPasses(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile, want string
		sleeps          int
		restart         bool
	}{
		"group edited":  {"echo newer >" + groupConfig, "newer\n", 13, true},
		"group changed": {"echo infra >" + groupConfig + "; echo BOOTSTRAP_CONFIG_NAME=infra >" + sysconfig, "infra\n", 2, true},
		"file deleted":  {"rm -f " + liveConfig, "new\n", 13, true},
		"file edited":   {"echo mine >" + liveConfig, "mine\n", 13, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, sync := syncSandbox(t)
			s.write(liveConfig, "new\n")
			s.stopAtSleep(c.sleeps, c.meanwhile)
			s.wantExit(0, sync)
			s.wantFile(liveConfig, c.want)
			if c.restart {
				s.wantCalls("pkill", killKubelet)
			} else {
				s.wantCalls("pkill")
				s.wantCalls("oc annotate", annotated("new\n"), annotated("new\n"))
			}
		})
	}
}

func sdnSandbox(t *testing.T) (s *sandbox, start, stop string) {
	s, pod := daemonSandbox(t, "sdn")
	s.write(liveConfig, "")
	s.write(cniConfig, "old")
	s.write("/etc/cni/net.d/99-other.conf", "other")
	s.write("/host/opt/cni/bin/other", "other")
	s.write("/host/opt/cni/bin/openshift-sdn", "3.9")
	s.write("/opt/cni/bin/openshift-sdn", "3.10")
	s.stub("socat", "cat >/dev/null; exit 1")
	s.stub("oc", "")
	s.stub("openshift", `echo "$OPTIONS"`)
	return s, pod.script(), pod.Containers[0].Lifecycle.PreStop.Exec.Command[2]
}

func TestSDNTouchesOnlyItsOwnFiles(t *testing.T) {
	s, start, stop := sdnSandbox(t)
	s.write("/etc/origin/node/node.kubeconfig", "")
	s.write(sysconfig, "OPTIONS=--loglevel=2 --other\nDEBUG_LOGLEVEL=\"4\"\n")
	if got := s.wantExit(0, start); got != "--loglevel=2 --other\n" {
		t.Errorf("OPTIONS is %q", got)
	}
	s.wantCalls("openshift", "openshift start network --config="+liveConfig+" --kubeconfig=/tmp/kubeconfig --loglevel=4")
	s.wantFile("/host/opt/cni/bin/openshift-sdn", "3.10")
	s.wantFile(cniConfig, noFile)

	s.write(cniConfig, "new")
	s.wantExit(0, stop)
	s.wantFile(cniConfig, noFile)
	s.wantFile("/host/opt/cni/bin/openshift-sdn", noFile)
	s.wantFile("/etc/cni/net.d/99-other.conf", "other")
	s.wantFile("/host/opt/cni/bin/other", "other")
}

func TestSDNLeavesAnotherSDNAlone(t *testing.T) {
	s, start, stop := sdnSandbox(t)
	untouched := func() {
		t.Helper()
		s.wantExit(0, start)
		s.wantCalls("openshift")
		s.wantExit(0, stop)
		s.wantFile(cniConfig, "old")
		s.wantFile("/host/opt/cni/bin/openshift-sdn", "3.9")
	}
	untouched() // a 3.9 node whose service is down
	s.write("/etc/origin/node/node.kubeconfig", "")
	s.stub("socat", "cat >/dev/null")
	untouched()
}

func TestOVSStopsOnlyTheSwitchItStarted(t *testing.T) {
	s, pod := daemonSandbox(t, "ovs")
	const ovsCtl = "/usr/share/openvswitch/scripts/ovs-ctl"
	s.stub(ovsCtl, "")
	s.wantExit(0, pod.script())
	s.wantCalls("ovs", "ovs-ctl status")

	s.stub("sleep", "")
	s.wantExit(1, pod.script())

	s.stopAtSleep(1, "")
	s.stub(ovsCtl, "[[ $1 != status ]]")
	s.stub("nproc", "echo 13")
	s.stub("ovs-vsctl", "")
	s.wantExit(0, pod.script())
	s.wantCalls("ovs", "ovs-ctl status",
		"ovs-ctl start --system-id=random --no-ovs-vswitchd",
		"ovs-vsctl --no-wait set Open_vSwitch . other_config:n-handler-threads=10",
		"ovs-vsctl --no-wait set Open_vSwitch . other_config:n-revalidator-threads=4",
		"ovs-ctl start --system-id=random --no-ovsdb-server",
		"ovs-ctl stop")
}

func TestEtcdReadsItsSettingsAsSystemdDoes(t *testing.T) {
	s := newSandbox(t)
	s.write("/etc/etcd/etcd.conf", "#A=comment\n; A=too\n\nnonsense\nA=one two\n  B = \"$x; `y`\" \r\nC='a=b='\nD=\nE=long\\\nline\n9=bad\nF=last")
	s.stub("etcd", `printf '[%s]' "$A" "$B" "$C" "${D-unset}" "$E" "$F"`)
	script := staticPod(must(templates.EtcdPod(templates.EtcdOptions{Image: testImage, Settings: stockEtcd()}))).script()
	if got, want := s.wantExit(0, script), "[one two][$x; `y`][a=b=][][longline][last]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestControlPlanePodsReadMasterEnv(t *testing.T) {
	s := newSandbox(t)
	s.stub("openshift", `echo "$NO_PROXY"`)
	pods := must(templates.ControlPlanePods(templates.ControlPlaneOptions{Image: testImage, Port: 8443}))
	s.wantExit(0, staticPod(pods[0]).script())
	s.wantCalls("", "openshift start master api --config=/etc/origin/master/master-config.yaml --loglevel=2")
	s.write("/etc/origin/master/master.env", "DEBUG_LOGLEVEL=5\nNO_PROXY='.svc'\n")
	if got := s.wantExit(0, staticPod(pods[1]).script()); got != ".svc\n" {
		t.Errorf("NO_PROXY is %q", got)
	}
	s.wantCalls("", "openshift start master controllers --listen=https://0.0.0.0:8444 --config=/etc/origin/master/master-config.yaml --loglevel=5")
}
