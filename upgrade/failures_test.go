package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
)

// failure is one row of docs/failures.md, brought about on a lab.
type failure struct {
	name, cluster string
	faults, vars  []string
	// onMaster is a script that runs before the plan.
	onMaster string
	// refused and warned name the checks that must speak, and planned what the plan must hold.
	refused, warned, planned []string
}

const groupsWithEdit = `{"openshift_node_groups": [{"name": "masters", "labels": ["node-role.kubernetes.io/master=true"]},
	{"name": "workers", "labels": ["node-role.kubernetes.io/infra=true", "node-role.kubernetes.io/compute=true"], "edits": [{"key": "kubeletArguments.max-pods", "value": %s}]}]}`

var knownFailures = []failure{
	1: {name: "anonymous loopback", faults: []string{"loopback-identity"}, refused: []string{"loopback-kubeconfig"}},
	2: {name: "no request for the node", faults: []string{"kubelet-reach", "other-node-certificate@n1.test"}, refused: []string{"kubelet-reach"}, warned: []string{"node-name"}},
	3: {name: "renamed node", vars: []string{"openshift_hostname=old openshift_kubelet_name_override=other"}, refused: []string{"removed-variable", "node-name"}},
	4: {name: "bad kubelet argument", vars: []string{fmt.Sprintf(groupsWithEdit, "80")}, refused: []string{"node-config-type"}},
	5: {name: "no network", faults: []string{"image-availability", "node-dns", "api-name"}, refused: []string{"image-availability", "node-dns", "api-name"},
		planned: []string{"Namespace openshift-sdn: set an empty node selector"}},
	6: {name: "stranded selector", faults: []string{"node-selector"}, refused: []string{"node-selector"}},
	7: {name: "file outside the mounts", faults: []string{"master-files", "audit-log"}, warned: []string{"master-files", "audit-log"}, planned: []string{"write /etc/origin/master/scheduler.json"}},
	8: {name: "lost logins", faults: []string{"htpasswd-users", "missing-file"}, refused: []string{"missing-file"}, warned: []string{"htpasswd-users"},
		vars: []string{`{"openshift_master_identity_providers": [{"name": "local", "kind": "HTPasswdPasswordIdentityProvider"}]}`}},
	9: {name: "expired certificates", faults: []string{"certificate-expiry", "bootstrap-credentials", "clock-skew", "pending-requests"},
		refused: []string{"certificate-expiry", "bootstrap-credentials", "clock-skew"}, warned: []string{"pending-requests"}},
	10: {name: "hanging drain", cluster: "two-at-once.ini", faults: []string{"pinned-budget", "shared-budget", "stuck-pods", "bare-pods", "empty-dir", "batch-room"},
		refused: []string{"disruption-budget", "shared-budget", "stuck-pods", "bare-pods", "empty-dir"}, warned: []string{"no-room", "batch-room"}},
	11: {name: "etcd 3.3", faults: []string{"etcd-version"}, refused: []string{"etcd-version"}},
	12: {name: "no room for the backup", faults: []string{"disk-full@m1.test"}, refused: []string{"disk-space", "etcd-space"}},
	13: {name: "no packages", faults: []string{"package-availability", "retired-mirror"}, refused: []string{"package-availability", "repositories"}},
	14: {name: "half-converted masters", cluster: "three-masters.ini", faults: []string{"half-upgraded-masters"}, refused: []string{"way-back"}, planned: []string{"m2.test: write /etc/origin/node/pods/apiserver.yaml"}},
	15: {name: "missing ConfigMap", planned: []string{"create ConfigMap openshift-node/workers"}},
	16: {name: "edits that miss the nodes", faults: []string{"half-upgraded"}, vars: []string{fmt.Sprintf(groupsWithEdit, `["90"]`), `{"openshift_node_kubelet_args": {"max-pods": ["70"]}}`},
		refused: []string{"node-group-in-use"}, warned: []string{"node-variable-ignored"}},
	17: {name: "broken aggregated API", faults: []string{"aggregated-api"}, refused: []string{"aggregated-api"}},
	18: {name: "rolling network pods", faults: []string{"half-upgraded"}, refused: []string{"way-back"}, planned: []string{"DaemonSet openshift-sdn/sdn: set the update strategy to OnDelete"},
		onMaster: `for try in 1 2 3 4 5; do oc get ds sdn -n openshift-sdn -o json | sed s/OnDelete/RollingUpdate/ | oc replace -f - && break; done
			field() { oc get ds sdn -n openshift-sdn -o "jsonpath={.$1}"; }
			until [[ $(field status.observedGeneration) == $(field metadata.generation) ]]; do sleep 1; done`},
	19: {name: "pending heals", cluster: "storage.ini", faults: []string{"gluster-health"}, refused: []string{"gluster-health"}},
	20: {name: "changed SCC", faults: []string{"scc-drift"}, refused: []string{"scc-drift"}, planned: []string{"write /var/lib/okdup/sccs-3.9.yaml"}},
}

func TestKnownFailuresAreCaughtOrHandled(t *testing.T) {
	if testing.Short() {
		t.Skip("a lab for each failure")
	}
	t.Parallel()
	manual, err := os.ReadFile(filepath.Join("..", "docs", "failures.md"))
	if err != nil {
		t.Fatal(err)
	}
	for number := 1; strings.Contains(string(manual), fmt.Sprintf("\n| %d |", number)); number++ {
		f := knownFailures[number]
		t.Run(fmt.Sprintf("F%d %s", number, f.name), func(t *testing.T) {
			t.Parallel()
			f.check(t)
		})
	}
}

func (f failure) check(t *testing.T) {
	if f.cluster == "" {
		f.cluster = "one-master.ini"
	}
	r := rehearse(t, f.cluster, f.faults...)
	r.options.ExtraVars = f.vars
	if f.onMaster != "" {
		r.must(t, "m1.test", f.onMaster)
	}
	// The network pods that openshift-ansible leaves on 3.9 nodes never come to rest.
	state := r.State
	if slices.ContainsFunc(f.faults, func(fault string) bool { return strings.HasPrefix(fault, "half-upgraded") }) {
		state = r.lasting
	}
	before := state()
	plan := r.plan(t)
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Errorf("the plan changed the cluster:\n%s", diff)
	}
	for severity, names := range map[diag.Severity][]string{diag.Error: f.refused, diag.Warning: f.warned} {
		for _, name := range names {
			if !slices.ContainsFunc(plan.Findings, func(found diag.Finding) bool {
				return found.Check == name && found.Severity == severity && found.Fix != ""
			}) {
				t.Errorf("no %s of %s among %+v", severity, name, plan.Findings)
			}
		}
	}
	if err := plan.Findings.Err(); err != nil && len(f.refused) == 0 {
		t.Errorf("refused, where it should be handled: %v", err)
	}
	for _, wanted := range f.planned {
		if !strings.Contains(spellOut(plan), wanted) {
			t.Errorf("the plan lacks %q:\n%s", wanted, spellOut(plan))
		}
	}
}

// spellOut gives a line "HOSTS: ACTION TARGET: EDITS" for each change.
func spellOut(plan *Plan) string {
	var text strings.Builder
	for _, step := range plan.Steps {
		for _, work := range step.Work {
			for _, host := range append(work.Hosts, "cluster")[:max(1, len(work.Hosts))] {
				for _, change := range work.Changes {
					fmt.Fprintf(&text, "%s: %s %s: %s\n", host, change.Action, change.Target, strings.Join(change.Edits, "; "))
				}
			}
		}
	}
	return text.String()
}
