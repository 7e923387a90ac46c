package upgrade

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/upgrade/internal/journal"
)

// variant is a cluster of the test data, and who brought it to 3.10.
type variant struct{ cluster, maker string }

func at310(t *testing.T, v variant, faults ...string) *rehearsal {
	t.Helper()
	r := rehearseAt(t, map[string]string{"okdup": "3.9", "ansible": "3.10"}[v.maker], v.cluster, faults...)
	if v.maker == "okdup" {
		if err := applyAll(t.Context(), r.open(t)); err != nil {
			t.Fatal(err)
		}
	}
	return r
}

// sweepVariants sweeps one small cluster, and with a sample each platform too.
func sweepVariants(t *testing.T, kind journal.Kind, sample int, start func(*testing.T, variant) *rehearsal) {
	if testing.Short() {
		t.Skip("it adds no concurrency to the conversion's")
	}
	t.Parallel()
	variants := []variant{{"small.ini", "ansible"}}
	if sample > 0 {
		variants = append(variants, variant{"three-masters.ini", "ansible"})
		for _, cluster := range []string{"add-ons", "cloud", "containerized", "crio", "etcd-apart", "other-network", "reboots", "small", "storage", "three-masters"} {
			variants = append(variants, variant{cluster + ".ini", "okdup"})
		}
	}
	for _, v := range variants {
		t.Run(v.cluster+"-"+v.maker, func(t *testing.T) {
			t.Parallel()
			sweepBothWays(t, kind, max(sample, 1), uint64(len(v.maker)), func(t *testing.T) *rehearsal { return start(t, v) })
		})
	}
}

// sweepBothWays cuts an operation whose rollback leaves etcd alone. From each cut it resumes and rolls back,
// and it resumes the rollback from cuts of its own. start gives a cluster whose options ask for the operation.
func sweepBothWays(t *testing.T, kind journal.Kind, sample int, seed uint64, start func(*testing.T) *rehearsal) {
	r := start(t)
	before := r.withImages()
	writes := r.die(t, cut{}, applyAll)
	want := effectOf(before, r.withImages())
	if sync := want["images of api daemonsets/openshift-node/sync"]; !strings.Contains(sync, ":v"+r.options.To) {
		t.Fatalf("the clean run left sync with %q", sync)
	}
	r.options.To = ""
	backWrites := r.die(t, cut{}, rollBackAll)
	r.mustBeBackAt(t, before)
	t.Logf("%d writes, and %d in the rollback", writes, backWrites)

	// A run that died before its first entry has left nothing to undo.
	undo := func(ctx context.Context, client *Client) error {
		cluster, _, err := client.newSession(false).observe(ctx)
		if err != nil || len(cluster.Journal.History().Of(kind)) == 0 {
			return err
		}
		return rollBackAll(ctx, client)
	}
	rollBack := func(forwardCut, rollbackCut cut) func(*testing.T) {
		return func(t *testing.T) {
			r := start(t)
			before := r.withImages()
			r.die(t, forwardCut, applyAll)
			r.options.To = ""
			if rollbackCut.write > 0 {
				r.die(t, rollbackCut, rollBackAll)
			}
			if err := undo(t.Context(), r.open(t)); err != nil {
				t.Fatal(err)
			}
			r.mustBeBackAt(t, before)
		}
	}
	cases := map[string]func(*testing.T){}
	for _, at := range cuts(writes, sample, seed) {
		cases["resume-"+at.String()] = func(t *testing.T) { resumeWithImages(t, start(t), at, want) }
	}
	for _, at := range cuts(writes, sample, seed+10) {
		cases["rollback-"+at.String()] = rollBack(at, cut{})
	}
	for _, at := range cuts(backWrites, sample, seed+20) {
		cases["resume-rollback-"+at.String()] = rollBack(cut{}, at)
	}
	runTogether(t, cases)
}

// resumeWithImages resumes half of the cuts with the plan that was saved first.
func resumeWithImages(t *testing.T, r *rehearsal, at cut, want effect) {
	before := r.withImages()
	var saved *Plan
	if at.after {
		saved = r.plan(t)
	}
	r.die(t, at, applyAll)
	if err := applyPlan(t.Context(), r.open(t), saved); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, effectOf(before, r.withImages())); diff != "" {
		t.Errorf("the end state differs from a clean run's:\n%s", diff)
	}
	r.mustBeClean(t)
}
