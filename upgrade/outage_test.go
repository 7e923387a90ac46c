package upgrade

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

func TestAnInterruptWaitsForWhatAKillLeftDown(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("TestAnInterruptLeavesNoServiceStopped has its concurrency")
	}
	t.Parallel()
	r := rehearse(t, "small.ini")
	atStart := func() (context.Context, RunOptions) {
		ctx, cancel := context.WithCancel(t.Context())
		t.Cleanup(cancel)
		return ctx, RunOptions{WaitTimeout: patientWait, Events: func(e diag.Event) {
			if e.Type == diag.StepStarted {
				cancel()
			}
		}}
	}

	if killed := r.applyUntil(t, "m1.test", "bootstrap-node", "remove"); !slices.Contains(killed.Aftermath.Nodes, "m1.test") {
		t.Errorf("the stopped node is not in %+v", killed.Aftermath)
	}
	ctx, options := atStart()
	if _, err := r.open(t).Apply(ctx, nil, ApplyOptions{RunOptions: options}); !errors.Is(err, context.Canceled) {
		t.Fatalf("the resumed upgrade was not interrupted: %v", err)
	}
	r.must(t, "m1.test", "systemctl is-active origin-node && test -e /etc/origin/node/node-config.yaml && ! test -e /etc/origin/node/pods/etcd.yaml")

	r.until(t, "m1.test", "stop-stale-master", "stop", func(ctx context.Context, client *Client, options RunOptions) error {
		_, err := client.Rollback(ctx, RollbackOptions{RunOptions: options})
		return err
	})
	ctx, options = atStart()
	if _, err := r.open(t).Rollback(ctx, RollbackOptions{RunOptions: options}); !errors.Is(err, context.Canceled) {
		t.Fatalf("the resumed rollback was not interrupted: %v", err)
	}
	r.must(t, "m1.test", "for unit in etcd origin-master-api origin-master-controllers origin-node; do systemctl is-active $unit || exit; done")
}
