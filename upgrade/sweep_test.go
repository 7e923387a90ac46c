package upgrade

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
)

var sweepAll = flag.Bool("sweep", false, "cut the upgrade at every write, and not at a sample")

var sweepPlatforms = flag.Int("sweep-platforms", 0, "also cut each platform's upgrade at so many writes")

// cut is a moment at which a run dies: just before or just after its nth write.
type cut struct {
	write int64
	after bool
}

func (c cut) String() string {
	return fmt.Sprint(map[bool]string{false: "before", true: "after"}[c.after], "-", c.write)
}

var errKilled = errors.New("killed")

// die runs work until the cut, and then ends it as kill -9 would: no connection stays, and nothing
// more is written. Each change of a batch counts as a write. It returns the number that were asked for.
func (r *rehearsal) die(t *testing.T, at cut, work func(context.Context, *Client) error) int64 {
	t.Helper()
	client := r.open(t)
	client.pool.SendChangesSingly()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var writes atomic.Int64
	client.aroundWrite = func(write func() error) error {
		n := writes.Add(1)
		if n < at.write || at.write == 0 {
			return write()
		}
		if n == at.write {
			if at.after {
				_ = write() // nobody lives to see the result
			}
			cancel()
			client.Close()
		}
		<-ctx.Done()
		return errKilled
	}
	if err := work(ctx, client); err != nil && ctx.Err() == nil {
		t.Fatalf("the run failed before it was cut: %v", err)
	}
	return writes.Load()
}

func applyAll(ctx context.Context, client *Client) error { return applyPlan(ctx, client, nil) }

func applyPlan(ctx context.Context, client *Client, plan *Plan) error {
	outcome, err := client.Apply(ctx, plan, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait}})
	if err == nil && !outcome.Complete {
		err = errors.New("the upgrade is not complete")
	}
	return err
}

func rollBackAll(ctx context.Context, client *Client) error {
	outcome, err := client.Rollback(ctx, RollbackOptions{RunOptions: RunOptions{WaitTimeout: patientWait}})
	if err == nil && !outcome.Complete {
		err = errors.New("the rollback is not complete")
	}
	return err
}

// cleanRun is what an upgrade that nobody disturbs does.
type cleanRun struct {
	writes, rollbackWrites int64
	effect                 effect
}

func runCleanly(t *testing.T, cluster string) cleanRun {
	r := rehearse(t, cluster)
	before := r.lasting()
	clean := cleanRun{writes: r.die(t, cut{}, applyAll)}
	clean.effect = effectOf(before, r.lasting())
	clean.rollbackWrites = r.die(t, cut{}, rollBackAll)
	r.mustBeAsBefore(t, before)
	return clean
}

// cuts lists every cut of so many writes, or a sample that is the same each time.
func cuts(writes int64, sample int, seed uint64) []cut {
	var all []cut
	for write := int64(1); write <= writes; write++ {
		all = append(all, cut{write, false}, cut{write, true})
	}
	if *sweepAll {
		return all
	}
	random, picked := rand.New(rand.NewPCG(seed, 0)), make([]cut, sample)
	for i := range picked {
		// One from each stretch of the run.
		picked[i] = all[int((float64(i)+random.Float64())/float64(sample)*float64(len(all)))]
	}
	return picked
}

func TestSweep(t *testing.T) {
	depth.Slow(t)
	t.Parallel()
	samples := map[string]int{"small.ini": 3, "three-masters.ini": 1}
	if n := *sweepPlatforms; n > 0 {
		maps.Copy(samples, map[string]int{"cloud.ini": n, "containerized.ini": n, "crio.ini": n, "other-network.ini": n, "reboots.ini": n, "storage.ini": n})
	}
	for cluster, sample := range samples {
		t.Run(cluster, func(t *testing.T) {
			if testing.Short() && sample > 1 {
				t.Skip("the smaller sample is enough")
			}
			t.Parallel()
			clean := runCleanly(t, cluster)
			t.Logf("%d writes in the upgrade, %d in its rollback", clean.writes, clean.rollbackWrites)
			cases := map[string]func(*testing.T){}
			for _, at := range cuts(clean.writes, sample, 1) {
				cases["resume-"+at.String()] = func(t *testing.T) { resumeFrom(t, cluster, at, clean.effect) }
			}
			for _, at := range cuts(clean.writes, sample, 2) {
				cases["rollback-"+at.String()] = func(t *testing.T) { rollBackFrom(t, cluster, at, cut{}) }
			}
			for _, at := range cuts(clean.rollbackWrites, 1, 3) {
				cases["resume-rollback-"+at.String()] = func(t *testing.T) { rollBackFrom(t, cluster, cut{}, at) }
			}
			runTogether(t, cases)
		})
	}
}

// slots lets more cases run at once than there are cores, since each waits for much of its time.
var slots = make(chan struct{}, 5)

func runTogether(t *testing.T, cases map[string]func(*testing.T)) {
	var group sync.WaitGroup
	for name, test := range maps.All(cases) {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			t.Run(name, test)
		})
	}
	group.Wait()
}

func resumeFrom(t *testing.T, cluster string, at cut, want effect) {
	r := rehearse(t, cluster)
	before := r.lasting()
	// Half of the cuts are resumed with the plan that was saved first, and half without it or the backups.
	var saved *Plan
	if at.after {
		saved = r.plan(t)
	}
	r.die(t, at, applyAll)
	if saved == nil {
		r.options.BackupDir = t.TempDir()
	}
	if err := applyPlan(t.Context(), r.open(t), saved); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, effectOf(before, r.lasting())); diff != "" {
		t.Errorf("the end state differs from a clean run's:\n%s", diff)
	}
	r.mustBeClean(t)
}

func rollBackFrom(t *testing.T, cluster string, upgradeCut, rollbackCut cut) {
	r := rehearse(t, cluster)
	before := r.lasting()
	r.die(t, upgradeCut, applyAll)
	if rollbackCut.write > 0 {
		r.die(t, rollbackCut, rollBackAll)
	}
	if !upgradeCut.after && !rollbackCut.after {
		if err := os.RemoveAll(r.options.BackupDir); err != nil {
			t.Fatal(err)
		}
	}
	// Before its first snapshot a run has changed nothing, and there is nothing to roll back to.
	err := rollBackAll(t.Context(), r.open(t))
	if refusal, _ := errors.AsType[diag.Findings](err); err != nil && (len(refusal) != 1 || refusal[0].Check != "rollback-snapshot") {
		t.Fatal(err)
	}
	r.mustBeAsBefore(t, before)
}
