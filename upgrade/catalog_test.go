package upgrade

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/okdup/okdup/diag"
)

// One lab serves every cut: each run is killed one write further into its step than the last.
func TestTheCatalogResumesAfterEachWrite(t *testing.T) {
	if !*sweepAll {
		t.Skip("a run for each write; needs -sweep")
	}
	r := rehearse(t, "add-ons.ini")
	plan, allowed, runs := r.plan(t), map[string]int{}, 0
	for complete := false; !complete; runs++ {
		client := r.open(t)
		ctx, cancel := context.WithCancel(t.Context())
		var left atomic.Int64
		left.Store(1 << 40)
		client.aroundWrite = func(write func() error) error {
			n := left.Add(-1)
			if n < 0 {
				return errKilled
			}
			err := write()
			if n == 0 {
				cancel()
				client.Close()
			}
			return err
		}
		outcome, err := client.Apply(ctx, plan, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Events: func(e diag.Event) {
			if e.Type == diag.StepStarted && slices.Contains(needCatalog, e.Step) {
				allowed[e.Step]++
				left.Store(int64(allowed[e.Step]))
			} else if e.Type == diag.StepStarted {
				left.Store(1 << 40)
			}
		}}})
		if err != nil && ctx.Err() == nil {
			t.Fatalf("run %d failed before it was cut: %v", runs+1, err)
		}
		cancel()
		complete = err == nil && outcome.Complete
	}
	broker := r.must(t, "m1.test", "oc get -n openshift-ansible-service-broker dc asb -o 'jsonpath={.status.readyReplicas} {.metadata.annotations}'")
	if violations := r.Violations(); len(violations) > 0 || !strings.HasPrefix(broker, "1 ") || strings.Contains(broker, "okdup") {
		t.Errorf("the broker has %q, and the lab saw %v", broker, violations)
	}
	t.Logf("%d runs: %v", runs, allowed)
}
