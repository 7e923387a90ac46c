package upgrade

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

// This file has rollouts, updates and rollbacks meet each other.

func (r *rehearsal) mustApply(t *testing.T) {
	t.Helper()
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
}

func TestRollbacksDuringARollout(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the upgrade's")
	}
	t.Parallel()
	r := upgraded(t, "okdup")
	run := RunOptions{WaitTimeout: patientWait}
	r.options.ExtraVars, r.options.Limit = reserving, "n1.test"
	if _, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{RunOptions: run}); err != nil {
		t.Fatal(err)
	}
	r.options.Limit = "n2.test"
	_, err := r.open(t).Rollback(t.Context(), RollbackOptions{RunOptions: run, To: "3.9"})
	if refusal, _ := errors.AsType[diag.Findings](err); !hasFinding(refusal, "rollback-target", "") {
		t.Fatalf("a worker's rollback to 3.9 met the unfinished rollout with: %v", err)
	}

	r.options.Limit = ""
	r.must(t, "n1.test", "echo {} >/var/lib/okdup/previous-config.json")
	run.Confirm = func(plan *Plan) error {
		if !hasFinding(plan.Findings, "rollback-target", "") {
			t.Errorf("no warning is among %v", plan.Findings)
		}
		return nil
	}
	if outcome, err := r.open(t).Rollback(t.Context(), RollbackOptions{RunOptions: run, To: "3.9"}); err != nil || !outcome.Complete {
		t.Fatalf("the rollback to 3.9: %+v, %v", outcome, err)
	}
	r.must(t, "n1.test", "rpm -q origin-node-3.9.0 && ! test -e /var/lib/okdup/previous-config.json")
}

func TestARolloutOnAnUpdatedCluster(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the upgrade's")
	}
	t.Parallel()
	r := updatable(t, "one-master.ini", "ansible")
	r.mustApply(t)
	r.options.To = ""
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	// Builds that differ must not keep a rollout from ending, since an update waits for that.
	r.must(t, "n2.test", "yum -q -y --disableexcludes=main update 'origin*'")
	r.mustApply(t)

	r.must(t, "m1.test", "oc label node n1.test rack=own")
	r.options.ExtraVars = []string{strings.Replace(fatal[0], `compute=true"`, `compute=true", "rack=new", "row=new"`, 1)}
	if err := applyFatal(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	if node := r.must(t, "m1.test", "oc get node n1.test -o yaml"); !strings.Contains(node, "rack: own") || strings.Contains(node, "row: new") {
		t.Errorf("the Node does not have its old labels:\n%s", node)
	}
	r.must(t, "n2.test", `echo '{"apiVersion":"okdup/v1","follows":"workers","files":{"node-config.yaml":"kind: NodeConfig"}}' >/var/lib/okdup/previous-config.json`)
	drainsN2 := func(step Step) bool {
		return step.Name == "drain-for-config" && slices.Contains(step.Hosts(), "n2.test")
	}
	if plan := r.plan(t); hasFinding(plan.Findings, "node-undrained", "n2.test") || !slices.ContainsFunc(plan.Steps, drainsN2) {
		t.Errorf("n2 works after its move was cut short, and is not drained: %v", plan.Findings)
	}
	r.must(t, "n2.test", "systemctl stop origin-node")
	if findings := r.plan(t).Findings; !hasFinding(findings, "node-undrained", "n2.test") || hasFinding(findings, "node-undrained", "n1.test") {
		t.Errorf("with n2 down after its move was cut short: %v", findings)
	}
	r.must(t, "n2.test", "rm /var/lib/okdup/previous-config.json; systemctl start origin-node")
	r.await(t, "m1.test", "oc get node n2.test | grep -w Ready")
	r.options.ExtraVars = nil
	r.mustApply(t)
	if s := r.status(t); !s.Healthy || s.Unfinished {
		t.Errorf("with the inventory put back: %+v", s)
	}
}
