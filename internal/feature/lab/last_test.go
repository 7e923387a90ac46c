package lab

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/inventory"
)

// Pieces of the way to 3.11 and back, written here so that the lab is tested apart from okdup's steps.
const (
	add311Repository = `printf '[new]\nbaseurl=https://vault.centos.org/7.9.2009/paas/x86_64/openshift-origin311/\ngpgcheck=0\n' >/etc/yum.repos.d/new.repo` + "\n"
	manifests        = " /etc/origin/node/pods/{apiserver,controller}.yaml"
	apiTo311         = "sed -i 's|docker.io/openshift/origin-control-plane:v3.10|quay.io/openshift/origin-control-plane:v3.11|'" + manifests
	apiTo310         = "sed -i 's|quay.io/openshift/origin-control-plane:v3.11|docker.io/openshift/origin-control-plane:v3.10|'" + manifests
	criticalPod      = `oc create -n %s -f - <<<'{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {priorityClassName: system-node-critical,
		securityContext: {sysctls: [{name: kernel.shm_rmid_forced, value: "1"}]}, containers: [{name: c, image: app}]}}'`
)

func startAt310(t *testing.T) *Lab {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a lab")
	}
	t.Parallel()
	inv, err := inventory.Load(inventory.Options{Paths: []string{filepath.Join("..", "..", "..", "cmd", "okdup", "testdata", "clusters", "one-master.ini")}})
	if err != nil {
		t.Fatal(err)
	}
	l, err := StartAt(t.Context(), inv, t.TempDir(), "3.10")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func moveAPI(t *testing.T, l *Lab, script, release string) {
	t.Helper()
	run(t, l, "m1.test", script)
	eventually(t, "the API of "+release, func() bool { return l.plane.Serving()["m1.test"] == release })
}

func TestEachAPIKeepsTheFieldsOfItsRelease(t *testing.T) {
	l := startAt310(t)
	shows := func(script string, want map[string]bool) {
		t.Helper()
		output, _ := l.Exec("m1.test", script)
		for text, wanted := range want {
			if strings.Contains(output, text) != wanted {
				t.Errorf("%q should be there: %v, after\n%s\n%s", text, wanted, script, output)
			}
		}
	}
	const pod, privileged = "\noc get pod -n kube-system %s -o json", "\noc get scc privileged -o json"
	create := func(name string) string { return fmt.Sprintf(criticalPod+pod, "kube-system", name, name) }
	const oc311 = "docker run --rm --net=host -v /etc/origin:/etc/origin --entrypoint oc quay.io/openshift/origin-control-plane:v3.11 --config=/etc/origin/master/admin.kubeconfig "

	shows(create("early"), map[string]bool{"containers": true, "priority": false, "sysctls": false})
	shows("oc get priorityclasses", map[string]bool{"system-node-critical": false})
	shows("docker pull quay.io/openshift/origin-node:v3.10", map[string]bool{"not found": true})

	moveAPI(t, l, apiTo311, "3.11")
	if !broken(l, audit.UnmigratedStorage) {
		t.Errorf("nothing was migrated, and the violations are %v", l.Violations())
	}
	shows(create("late"), map[string]bool{"2000001000": true, "sysctls": true})
	shows(fmt.Sprintf(criticalPod, "default", "misplaced"), map[string]bool{"not permitted": true})
	shows("oc get priorityclasses", map[string]bool{"system-node-critical": true})
	shows("oc adm policy reconcile-sccs --confirm"+privileged, map[string]bool{"allowPrivilegeEscalation": true, "allowedUnsafeSysctls": false})
	shows(oc311+"adm policy reconcile-sccs", map[string]bool{"allowedUnsafeSysctls": true, "restricted": false})
	shows(oc311+"adm policy reconcile-sccs --confirm"+privileged, map[string]bool{"allowedUnsafeSysctls": true})

	moveAPI(t, l, apiTo310, "3.10")
	shows(fmt.Sprintf(pod+privileged, "late"), map[string]bool{"priorityClassName": true, "sysctls": false, "allowedUnsafeSysctls": false})
	shows("oc adm migrate storage"+fmt.Sprintf(pod, "late"), map[string]bool{"errors=0": true, "priorityClassName": false})
}

func TestAKubeletMustNotBeAheadOfAnAPI(t *testing.T) {
	l := startAt310(t)
	const install = add311Repository + "systemctl stop origin-node; yum -q -y --disableexcludes=main install 'origin-node-3.11*'; systemctl start origin-node\n"
	ahead := func(host string) bool {
		return strings.Contains(fmt.Sprint(l.Violations()), "kubelet-ahead: "+host)
	}
	if got := run(t, l, "n1.test", install+"openshift version"); !strings.Contains(got, "v3.10.0") {
		t.Errorf("the node's package took openshift along: %s", got)
	}
	eventually(t, "the violation", func() bool { return ahead("n1.test") })
	if !broken(l, audit.ConvertedInService) {
		t.Errorf("the node was not drained, and the violations are %v", l.Violations())
	}
	moveAPI(t, l, apiTo311, "3.11")
	const etcdPod = "docker ps -q --filter label=io.kubernetes.container.name=etcd"
	before := run(t, l, "m1.test", etcdPod)
	run(t, l, "m1.test", install)
	until(t, l, "m1.test", fmt.Sprintf("now=$(%s); [[ -n $now && $now != %s ]] && oc get node m1.test | grep 'Ready.*v1.11'", etcdPod, strings.TrimSpace(before)))
	if ahead("m1.test") {
		t.Fatalf("the master's kubelet followed its API, and the violations are %v", l.Violations())
	}
	moveAPI(t, l, apiTo310, "3.10")
	if !ahead("m1.test") {
		t.Errorf("the API went back first, and the violations are %v", l.Violations())
	}
}
