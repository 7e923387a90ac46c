package upgrade

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

func TestConsentCoversWhatWasListed(t *testing.T) {
	if testing.Short() {
		t.Skip("it adds no concurrency to the sweep's")
	}
	t.Parallel()
	r := rehearse(t, "one-master.ini")
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	write := func(name string) {
		r.must(t, "m1.test", `echo '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"`+name+`","namespace":"default"}}' | oc create -f -`)
	}
	rollBack := func(ctx context.Context, client *Client, consent bool, options RunOptions) error {
		options.WaitTimeout = patientWait
		_, err := client.Rollback(ctx, RollbackOptions{RunOptions: options, DiscardWrites: consent})
		return err
	}
	mustRefuse := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("want a refusal for %q, got %v", want, err)
		}
	}

	mustRefuse(rollBack(t.Context(), r.open(t), true, RunOptions{Confirm: func(*Plan) error {
		write("during-the-question")
		return nil
	}}), "default: 1 Secret created (during-the-question)")
	mustRefuse(rollBack(t.Context(), r.open(t), true, RunOptions{Events: func(e diag.Event) {
		if e.Type == diag.StepDone && e.Step == "stage-snapshot" {
			write("after-the-answer")
		}
	}}), "default: 1 Secret created (after-the-answer)")
	r.must(t, "m1.test", "oc get secret -n default during-the-question after-the-answer")

	// The loss is known with the API down, and with etcd down.
	r.must(t, "m1.test", "mv /etc/origin/node/pods/apiserver.yaml /root/")
	r.await(t, "m1.test", "! oc get nodes")
	mustRefuse(rollBack(t.Context(), r.open(t), false, RunOptions{}), "default: 2 Secrets created")
	r.stopEtcd(t)
	mustRefuse(rollBack(t.Context(), r.open(t), false, RunOptions{}), "default: 2 Secrets created")
	r.must(t, "m1.test", "mv /root/etcd.yaml /etc/origin/node/pods/")
	r.await(t, "m1.test", "bash -lc 'etcdctl3 endpoint health'")

	// A run that dies once it has its answer needs no second one.
	client := r.open(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var savedIn string
	err := rollBack(ctx, client, true, RunOptions{
		Confirm: func(plan *Plan) error {
			savedIn = plan.WayBack.Loss.SavedIn
			return nil
		},
		Events: func(e diag.Event) {
			if e.Type == diag.Changing && e.Step == "stop-control-plane" {
				cancel()
				client.Close()
			}
		},
	})
	if saved, _ := filepath.Glob(filepath.Join(savedIn, "*.yaml")); err == nil || len(saved) != 2 {
		t.Fatalf("the run saved %v, and ended with %v", saved, err)
	}
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
}

// stopEtcd takes the only member of an upgraded cluster down.
func (r *rehearsal) stopEtcd(t *testing.T) {
	t.Helper()
	r.must(t, "m1.test", "mv /etc/origin/node/pods/etcd.yaml /root/")
	r.await(t, "m1.test", "! docker ps | grep k8s_etcd_")
}

func (r *rehearsal) startEtcd(t *testing.T) {
	t.Helper()
	r.must(t, "m1.test", "mv /root/etcd.yaml /etc/origin/node/pods/")
	r.await(t, "m1.test", "oc get nodes")
}

// dieBeforeStop leaves a rollback that has its answer, and has stopped nothing.
func (r *rehearsal) dieBeforeStop(t *testing.T) {
	t.Helper()
	client := r.open(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	events := func(e diag.Event) {
		if e.Type == diag.Changing && e.Step == "stop-control-plane" {
			cancel()
			client.Close()
		}
	}
	_, err := client.Rollback(ctx, RollbackOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Events: events}, DiscardWrites: true})
	if ctx.Err() == nil {
		t.Fatalf("the rollback did not get as far as the stop: %v", err)
	}
}

func TestLossWithEtcdDown(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the sweep's")
	}
	t.Parallel()
	r := rehearse(t, "one-master.ini")
	r.must(t, "m1.test", `oc get scc restricted -o json | sed 's/"allowHostPorts": false/"allowHostPorts": true/' | oc replace -f -`)
	r.must(t, "m1.test", `echo '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"bare","namespace":"default"},
		"spec":{"nodeName":"n1.test","containers":[{"name":"c","image":"busybox"}]}}' | oc create -f -`)
	r.options.ForceDrain = true
	r.options.SkipChecks = []string{"scc-drift"}
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.options.SkipChecks = nil
	asked := errors.New("asked")
	expect := func(want string) {
		t.Helper()
		_, err := r.open(t).Rollback(t.Context(), RollbackOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Confirm: func(*Plan) error { return asked }}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	// The upgrade has deleted the pod and reset the SCC.
	expect("asked")

	r.dieBeforeStop(t)
	r.stopEtcd(t)
	expect("asked")

	r.startEtcd(t)
	r.must(t, "m1.test", `oc get configmap workers -n openshift-node -o json | sed 's/CacheSize: 1000/CacheSize: 2000/' | oc replace -f -`)
	r.stopEtcd(t)
	expect("openshift-node: 1 ConfigMap created (workers)")

	const database = "/var/lib/etcd/member/snap/db"
	r.must(t, "m1.test", "mv "+database+" /root/db; echo damaged >"+database)
	expect("cannot tell")
	r.dieBeforeStop(t)
	expect("asked")
	r.must(t, "m1.test", "mv /root/db "+database)

	// The second answer lasts as the first did.
	expect("1 ConfigMap created")
	r.dieBeforeStop(t)
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
}

// Two members that a reboot starts on their old data have a quorum, though the third is restored.
func TestWritesAfterAPartialRestore(t *testing.T) {
	depth.Slow(t)
	t.Parallel()
	if testing.Short() {
		t.Skip("it needs three masters")
	}
	r := rehearse(t, "three-masters.ini")
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	onOthers := func(script string) {
		r.must(t, "m1.test", script)
		r.must(t, "m2.test", script)
	}
	onOthers("mv /usr/bin/etcdctl /root/")
	if err := rollBackAll(t.Context(), r.open(t)); err == nil || !strings.Contains(err.Error(), "restore-etcd") {
		t.Fatalf("want the restore to fail, got %v", err)
	}
	onOthers("mv /root/etcdctl /usr/bin/; systemctl start --no-block etcd")
	r.await(t, "m1.test", "systemctl is-active etcd")
	onOthers("systemctl start origin-master-api")
	r.await(t, "m1.test", `echo '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"late","namespace":"default"}}' | oc create -f -`)
	if err := rollBackAll(t.Context(), r.open(t)); err == nil || !strings.Contains(err.Error(), "1 Secret created (late)") {
		t.Fatalf("want a refusal, got %v", err)
	}
	if _, err := r.open(t).Rollback(t.Context(), RollbackOptions{RunOptions: RunOptions{WaitTimeout: patientWait}, DiscardWrites: true}); err != nil {
		t.Fatal(err)
	}
}

func TestLaterOperationsAreNoLoss(t *testing.T) {
	depth.Slow(t)
	t.Parallel()
	if testing.Short() {
		t.Skip("it runs four operations")
	}
	r := updatable(t, "one-master.ini", "okdup")
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.options.To = ""
	r.options.ExtraVars = reserving
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	// The inventory is as it was, and the ConfigMap as it was rolled out.
	r.options.ExtraVars = nil
	if _, err := r.open(t).Rollback(t.Context(), RollbackOptions{RunOptions: RunOptions{WaitTimeout: patientWait}, To: "3.9"}); err != nil {
		t.Fatal(err)
	}
}

func TestRollsBackWhereTheUpgradeLeftTheOnlyEtcdDown(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the sweep's")
	}
	t.Parallel()
	r := rehearse(t, "one-member.ini")
	r.applyUntil(t, "m1.test", "etcd-pod", "disable")
	r.must(t, "m1.test", "! systemctl is-active etcd")
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
}
