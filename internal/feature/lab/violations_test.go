package lab

import (
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/pki"
)

func broken(l *Lab, rule audit.Rule) bool {
	return slices.ContainsFunc(l.Violations(), func(v Violation) bool { return v.Rule == rule })
}

func TestEachViolationCanBeTriggered(t *testing.T) {
	t.Parallel()
	request, err := pki.NewRequest(pki.NewKey(), pki.Subject{CommonName: "system:node:stranger", Groups: []string{"system:nodes"}})
	if err != nil {
		t.Fatal(err)
	}
	const restartAPI = "\nsystemctl restart origin-master-api"
	const withCatalog = "[masters]\nm1 openshift_enable_service_catalog=true\n[nodes]\nm1\n"
	// Each step is a host and its script. Only the last one may break the rule.
	for rule, c := range map[audit.Rule]struct {
		inventory string
		steps     [][2]string
	}{
		audit.QuorumLost: {threeMasters, [][2]string{{"m1", "systemctl stop etcd"}, {"m2", "systemctl stop etcd"}}},
		audit.APIOutage: {threeMasters, [][2]string{
			{"m1", "systemctl stop origin-master-api"}, {"m2", "systemctl stop origin-master-api"}, {"m3", "systemctl stop origin-master-api"}}},
		audit.BudgetBroken: {oneMaster, [][2]string{
			{"m1", `oc create -f - <<<'{apiVersion: v1, kind: Pod, metadata: {name: only, labels: {a: b}}, spec: {containers: [{name: c, image: app}]}}'
				oc create -f - <<<'{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 1, selector: {matchLabels: {a: b}}}}'
				until oc get pod only | grep -q 1/1; do sleep 10; done`},
			{"m1", "oc delete pod only"}}},
		audit.ConvertedInService: {oneMaster, [][2]string{{"n1", "systemctl restart origin-node"}, {"n1", install310}}},
		audit.NetworkTakeover:    {oneMaster, [][2]string{{"n1", runStaticPods}, {"n1", staticPod("sdn", "rm /etc/cni/net.d/*; sleep 1d", "/etc/cni/net.d")}}},
		audit.UnmigratedStorage:  {oneMaster, [][2]string{{"m1", install310}, {"m1", restartAPI}}},
		audit.UnmigratedConfig:   {oneMaster, [][2]string{{"m1", install310}, {"m1", restartAPI}}},
		audit.LoginsLost:         {oneMaster, [][2]string{{"m1", restartAPI}, {"m1", ": >/etc/origin/htpasswd" + restartAPI}}},
		audit.AuditLogLost: {oneMaster, [][2]string{{"m1", runStaticPods + restartAPI}, {"m1", "systemctl stop origin-master-api\n" +
			staticPod("api", "exec openshift start master api --config=/etc/origin/master/master-config.yaml", "/etc/origin")}}},
		audit.NodeRenamed: {oneMaster, [][2]string{
			{"n1", "sed -i 's/^nodeName:.*/nodeName: other/' /etc/origin/node/node-config.yaml"},
			{"n1", "echo \"$OTHER\" >/etc/origin/node/system:node:n1.kubeconfig; systemctl --no-block restart origin-node"}}},
		audit.StrangerCertified: {oneMaster, [][2]string{
			{"m1", fmt.Sprintf(`oc create -f - <<<'{apiVersion: certificates.k8s.io/v1beta1, kind: CertificateSigningRequest, metadata: {name: r},
				spec: {request: %s, usages: [client auth]}}'`, base64.StdEncoding.EncodeToString(request))},
			{"m1", "oc adm certificate approve r"}}},
		audit.StorageDegraded: {"[masters]\nm1\n[nodes]\nm1\nn1\nn2\n[glusterfs]\nn1\nn2\nfar\n[all:vars]\nopenshift_storage_glusterfs_is_native=false\n", [][2]string{
			{"n1", "systemctl stop glusterd"}, {"n2", "gluster volume heal heketidbstorage info | grep 'not connected'; systemctl stop glusterd"}}},
		audit.StoreDegraded: {"[masters]\nm1\n[nodes]\nm1\nn1\n[all:vars]\nopenshift_metrics_install_metrics=true\nopenshift_metrics_cassandra_replicas=9\n", [][2]string{
			{"m1", `oc get nodes -o json | sed 's/"externalID"/"unschedulable": true, &/; /resourceVersion/d' | oc replace -f -
				oc delete pod -n openshift-infra $(oc get pods -n openshift-infra -o wide | grep " n1" | cut -d " " -f 1)`},
			{"m1", "oc delete pod -n openshift-infra -l type=hawkular-cassandra || true"}}},
		audit.DiskContended: {"[masters]\nm1\n[nodes]\nm1\nn1\n[all:vars]\nopenshift_hosted_registry_storage_kind=openstack\n", [][2]string{
			{"m1", `node=$(oc get pods -l deploymentconfig=docker-registry -o 'jsonpath={.items[0].spec.nodeName}')
				oc get node $node -o json | sed 's/"externalID"/"unschedulable": true, &/; /resourceVersion/d' | oc replace -f -`},
			{"m1", "oc rollout latest dc/docker-registry"}}},
		audit.CatalogBroken: {withCatalog, [][2]string{
			{"m1", "oc get ds -n kube-service-catalog apiserver -o json | sed '/resourceVersion/d; s/:v3.9.0/:v3.10/' | oc replace -f -"}}},
		audit.BrokerDataLost: {withCatalog, [][2]string{{"m1", "oc delete dc -n openshift-ansible-service-broker asb-etcd"}}},
		audit.LeftUndone: {"[masters]\nm1\n[nodes]\nm1\n", [][2]string{{"m1", install310 + restartAPI}, {"m1", `systemctl stop origin-node
			systemd-run hyperkube kubelet --cgroup-driver=systemd --kubeconfig=/etc/origin/node/system:node:m1.kubeconfig`}}},
	} {
		t.Run(string(rule), func(t *testing.T) {
			t.Parallel()
			l := start(t, c.inventory)
			for _, step := range c.steps {
				if broken(l, rule) {
					t.Fatalf("broken too early: %v", l.Violations())
				}
				run(t, l, step[0], "OTHER='"+kubeconfigOf(t, l, "system:node:other")+"'\n"+step[1])
			}
			eventually(t, "the violation", func() bool { return broken(l, rule) })
		})
	}
}

// kubeconfigOf makes a node's credentials with the cluster's own CA.
func kubeconfigOf(t *testing.T, l *Lab, user string) string {
	t.Helper()
	ca, err := pki.LoadCA([]byte(run(t, l, "m1", "cat /etc/origin/master/ca.crt")), []byte(run(t, l, "m1", "cat /etc/origin/master/ca.key")))
	if err != nil {
		t.Fatal(err)
	}
	pair := ca.Issue(pki.Subject{CommonName: user, Groups: []string{"system:nodes"}, Client: true})
	return string(pki.NewKubeconfig(l.cluster.URL("m1"), ca.Cert, user, pki.User{ClientCertificateData: pair.Cert, ClientKeyData: pair.Key}).JSON())
}

func overSSH(t *testing.T, l *Lab, host, script string) {
	t.Helper()
	if output, err := trySSH(t, l, host, script); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func trySSH(t *testing.T, l *Lab, host, script string) ([]byte, error) {
	t.Helper()
	access, err := Open(l.dir)
	if err != nil {
		t.Fatal(err)
	}
	key, errKey := ssh.ParsePrivateKey(access.PrivateKey)
	hostKey, _, _, _, err := ssh.ParseAuthorizedKey([]byte(access.Hosts[host].HostKey))
	if err != nil || errKey != nil {
		t.Fatal(err, errKey)
	}
	client, err := ssh.Dial("tcp", access.Hosts[host].Address, &ssh.ClientConfig{User: "root", Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, HostKeyCallback: ssh.FixedHostKey(hostKey)})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	session, err := client.NewSession()
	if err != nil {
		t.Fatal(err)
	}
	return session.CombinedOutput("set -e\n" + script)
}

func TestChangeBeforeBackup(t *testing.T) {
	t.Parallel()
	const change, archive = "touch /etc/changed\n", "tar -czf /root/config.tgz -C / etc/origin etc/etcd\n"
	for script, want := range map[string]bool{
		saveSnapshot + archive + change: false, archive + change: true, saveSnapshot + change: true,
		saveSnapshot + "tar -czf /root/config.tgz -C / etc/etcd\n" + change: true, "oc label node n1 a=b": true,
		"systemd-run --unit=job touch /etc/changed; while systemctl show -p LoadState job | grep -q loaded; do sleep 1; done": true,
	} {
		l := start(t, oneMaster)
		if overSSH(t, l, "m1", script); broken(l, audit.ChangeBeforeBackup) != want {
			t.Errorf("after\n%s\nthe violations are %v", script, l.Violations())
		}
		l.Close()
	}
}

func TestOpenSSHClients(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"ssh", "sftp"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program + " is not installed")
		}
	}
	l := start(t, oneMaster)
	client := func(program, stdin string, args ...string) (string, error) {
		command := exec.CommandContext(t.Context(), program, append([]string{"-F", filepath.Join(l.dir, SSHConfigFile)}, args...)...)
		command.Stdin, command.Dir = strings.NewReader(stdin), l.dir
		output, err := command.CombinedOutput()
		return string(output), err
	}
	for script, want := range map[string]string{
		"cat /etc/hostname": "n1\n", "test -f /etc/origin/node/node-config.yaml && echo yes": "yes\n", "ls /opt/cni": "bin\n",
		"rpm -q origin": "origin-3.9.0-1.el7.x86_64\n", "systemctl is-active origin-node": "active\n",
	} {
		if got, err := client("ssh", "", "n1", script); got != want || err != nil {
			t.Errorf("%s: got %q, %v", script, got, err)
		}
	}
	if got, err := client("ssh", "", "n1", "frobnicate"); err == nil || !strings.Contains(got, "command not found") {
		t.Errorf("an unknown command gave %q, %v", got, err)
	}
	batch := "get /etc/hostname copy\nmkdir d\nput -f copy d/a\nrename d/a d/b\nchmod 600 d/b\nln -s b d/c\nls -l d\n"
	if got, err := client("sftp", batch, "-b", "-", "n1"); err != nil || !strings.Contains(got, "-rw-------") {
		t.Errorf("sftp: %v\n%s", err, got)
	}
	if got := run(t, l, "n1", "cat d/c"); got != "n1\n" {
		t.Errorf("the upload holds %q", got)
	}
}
