package upgrade

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

// laterFailure is one row of the table for 3.11 in docs/failures.md. All rows share two labs: the plan refuses
// one, and the other is upgraded.
type laterFailure struct {
	name string
	// The first lab has the fault, for which the plan must have an error of the check that says the words.
	fault, check, says string
	// The second lab is upgraded although it has this fault, these variables, and what the script has done on the master.
	despite, vars, script string
	// noted is in a fix of that plan, and proof is a script that succeeds on the master afterwards.
	noted, proof string
}

const (
	dnsFiles     = "cat /etc/resolv.conf /etc/dnsmasq.d/origin-* /etc/NetworkManager/dispatcher.d/*; find /etc/NetworkManager | sort"
	storageMount = "/dev/vdb /var/lib/containers/storage xfs rw 0 0"
)

var laterFailures = []laterFailure{
	{name: "The Docker excluder is not found", fault: "no-new-excluder", check: "package-availability", says: "docker-excluder",
		proof: "rpm -q origin-docker-excluder | grep -F 3.11"},
	{name: "An inventory that worked is refused",
		vars:  `{"openshift_node_labels": {}, "openshift_node_kubelet_args": {}, "oreg_auth_credentials_replace": true, "openshift_hosted_metrics_deploy": false}`,
		proof: "openshift version | grep -F v3.11"},
	{name: "Valid certificates stop the run", despite: "renewal-due@n1.test", proof: "oc get node n1.test | grep ' Ready .*v1.11'"},
	{name: "The wait for cluster monitoring fails", noted: "playbooks/openshift-monitoring/config.yml",
		proof: "oc get namespaces >/tmp/projects; ! grep -E 'openshift-(monitoring|console)' /tmp/projects"},
	{name: "The network pods roll everywhere, or never",
		script: `for set in sdn ovs; do until oc get ds $set -n openshift-sdn -o json | sed s/OnDelete/RollingUpdate/ | oc replace -f -; do sleep 1; done; done`,
		proof:  "oc get pods -n openshift-sdn -o json | grep '\"image\"' | sort -u >/tmp/images; grep -F :v3.11 /tmp/images; ! grep -F :v3.10 /tmp/images"},
	{name: "The node phase hangs", fault: "disruption-budget", check: "disruption-budget", says: "accounts/"},
	{name: "A host keeps an old build", despite: "stale-image@n1.test",
		proof: "[[ $(oc get pods -n openshift-node -o json | grep '\"imageID\"' | sort -u | wc -l) == 1 ]]"},
	{name: "Docker Hub limits pulls, or an image is missing", fault: "no-exact-tag", check: "image-availability", says: ":v3.11.0",
		proof: "grep 'format: .*quay.io/openshift/' /etc/origin/master/master-config.yaml; grep 'format: .*quay.io/openshift/' /etc/origin/node/node-config.yaml"},
	{name: "An Atomic master loses its unit, or CRI-O its storage", fault: "unsupported-atomic@m1.test", check: "unsupported-atomic", says: "Atomic",
		script: "echo " + storageMount + " >>/proc/mounts", proof: "grep -xF '" + storageMount + "' /proc/mounts; rpm -q cri-o | grep -F 1.11"},
	{name: "Name resolution breaks", fault: "node-dns", check: "node-dns", says: "dnsmasq",
		script: "{ " + dnsFiles + "; } >/root/dns", proof: "{ " + dnsFiles + "; } | cmp - /root/dns; systemctl is-active dnsmasq"},
}

func TestFailuresOnTheWayTo311AreCaughtOrHandled(t *testing.T) {
	if testing.Short() {
		t.Skip("two labs")
	}
	t.Parallel()
	manual, err := os.ReadFile(filepath.Join("..", "docs", "failures.md"))
	if err != nil {
		t.Fatal(err)
	}
	refusal := labWith(t, "one-master.ini", func(f laterFailure) string { return f.fault }).plan(t).Findings
	upgraded, findings := upgradeDespiteFailures(t)
	for _, f := range laterFailures {
		t.Run(f.name, func(t *testing.T) {
			if !strings.Contains(string(manual), "| ["+f.name+"](") {
				t.Error("docs/failures.md lacks the row")
			}
			if f.fault != "" && !slices.ContainsFunc(refusal, func(found diag.Finding) bool {
				return found.Severity == diag.Error && found.Check == f.check && strings.Contains(found.Message, f.says) && found.Fix != ""
			}) {
				t.Errorf("no error of %s says %q among %+v", f.check, f.says, refusal)
			}
			if f.noted != "" && !slices.ContainsFunc(findings, func(found diag.Finding) bool { return strings.Contains(found.Fix, f.noted) }) {
				t.Errorf("no finding names %s among %+v", f.noted, findings)
			}
			upgraded.must(t, "m1.test", "set -e; "+f.proof)
		})
	}
}

func labWith(t *testing.T, cluster string, faultOf func(laterFailure) string) *rehearsal {
	t.Helper()
	var faults []string
	for _, f := range laterFailures {
		if fault := faultOf(f); fault != "" {
			faults = append(faults, fault)
		}
	}
	r := rehearseAt(t, "3.10", cluster, faults...)
	r.options.To = "3.11"
	return r
}

func upgradeDespiteFailures(t *testing.T) (*rehearsal, diag.Findings) {
	t.Helper()
	r := labWith(t, "crio-groups.ini", func(f laterFailure) string { return f.despite })
	for _, f := range laterFailures {
		r.must(t, "m1.test", "set -e; "+f.script)
		if f.vars != "" {
			r.options.ExtraVars = append(r.options.ExtraVars, f.vars)
		}
	}
	plan := r.plan(t)
	outcome, err := r.open(t).Apply(t.Context(), plan, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait}})
	if err != nil || !outcome.Complete {
		t.Fatalf("the upgrade did not end: %v", err)
	}
	if violations := r.Violations(); len(violations) > 0 {
		t.Errorf("violations: %v", violations)
	}
	return r, plan.Findings
}
