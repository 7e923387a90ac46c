package upgrade

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

// cannotTellLoss reports whether a rollback was refused only because etcd is down.
func cannotTellLoss(err error) bool {
	refusal, _ := errors.AsType[diag.Findings](err)
	return refusal.Count(diag.Error) == 1 && refusal[0].Check == "data-loss" && strings.Contains(refusal[0].Message, "no etcd member is healthy")
}

func TestConsentCoversWhatWasListed(t *testing.T) {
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

	// The loss is known with the API down, and unknown with etcd down.
	r.must(t, "m1.test", "mv /etc/origin/node/pods/apiserver.yaml /root/")
	r.await(t, "m1.test", "! oc get nodes")
	mustRefuse(rollBack(t.Context(), r.open(t), false, RunOptions{}), "default: 2 Secrets created")
	r.must(t, "m1.test", "mv /etc/origin/node/pods/etcd.yaml /root/")
	r.await(t, "m1.test", "! docker ps | grep k8s_etcd_")
	if err := rollBack(t.Context(), r.open(t), false, RunOptions{}); !cannotTellLoss(err) {
		t.Fatalf("with etcd down: %v", err)
	}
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
