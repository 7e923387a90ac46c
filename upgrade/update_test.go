package upgrade

import (
	"context"
	"flag"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/upgrade/internal/journal"
)

var sweepUpdates = flag.Int("sweep-updates", 0, "also cut each platform's update at so many writes")

// updatable is a cluster at 3.10.0, upgraded by okdup or installed by openshift-ansible, that is asked for 3.10.1.
func updatable(t *testing.T, cluster, maker string, faults ...string) *rehearsal {
	t.Helper()
	r := rehearseAt(t, map[string]string{"okdup": "3.9", "ansible": "3.10"}[maker], cluster, append(faults, "newer-build")...)
	if maker == "okdup" {
		if err := applyAll(t.Context(), r.open(t)); err != nil {
			t.Fatal(err)
		}
	}
	r.options.To = map[bool]string{false: "3.10.1", true: "3.10.184"}[cluster == "cloud.ini"]
	return r
}

var (
	imageMarks = regexp.MustCompile(`"(image":"[^"]*"|type":"(OnDelete|RollingUpdate)"|name":"[^"]*-node:[^"]*")`)
	imageUser  = regexp.MustCompile(`^api (daemonsets|deployments|deploymentconfigs|imagestreams)\b`)
)

// withImages is the lasting state, and beside it the images and update strategies that the API's objects have.
func (r *rehearsal) withImages() map[string]string {
	state := r.lasting()
	for key, value := range maps.Clone(state) {
		if imageUser.MatchString(key) {
			state["images of "+key] = strings.Join(imageMarks.FindAllString(value, -1), " ")
		}
	}
	return state
}

func (r *rehearsal) mustBeBackAt(t *testing.T, before map[string]string) {
	t.Helper()
	if diff := cmp.Diff(effectOf(before, before), effectOf(before, r.withImages())); diff != "" {
		t.Errorf("the cluster is not as it was:\n%s", diff)
	}
	r.mustBeClean(t)
}

// returnUpdate allows for a run that died before its first entry, and so left no update to undo.
func returnUpdate(ctx context.Context, client *Client) error {
	if cluster, _, err := client.newSession(false).observe(ctx); err != nil || len(cluster.Journal.History().Of(journal.Update)) == 0 {
		return err
	}
	return rollBackAll(ctx, client)
}

func TestUpdateSweep(t *testing.T) {
	t.Parallel()
	type variant struct{ cluster, maker string }
	samples := map[variant]int{{"small.ini", "ansible"}: 1}
	if n := *sweepUpdates; n > 0 {
		samples[variant{"small.ini", "ansible"}], samples[variant{"three-masters.ini", "ansible"}] = n, n
		for _, cluster := range []string{"add-ons", "cloud", "containerized", "crio", "etcd-apart", "other-network", "reboots", "small", "storage", "three-masters"} {
			samples[variant{cluster + ".ini", "okdup"}] = n
		}
	}
	for v, sample := range samples {
		t.Run(v.cluster+"-"+v.maker, func(t *testing.T) {
			if testing.Short() {
				t.Skip("an update adds no concurrency to the upgrade's")
			}
			t.Parallel()
			start := func(t *testing.T) (*rehearsal, map[string]string) {
				r := updatable(t, v.cluster, v.maker)
				return r, r.withImages()
			}
			r, before := start(t)
			writes := r.die(t, cut{}, applyAll)
			want := effectOf(before, r.withImages())
			if !strings.Contains(want["images of api daemonsets/openshift-node/sync"], ":v"+r.options.To) {
				t.Fatalf("the clean run left sync with %q", want["images of api daemonsets/openshift-node/sync"])
			}
			r.options.To = ""
			backWrites := r.die(t, cut{}, rollBackAll)
			r.mustBeBackAt(t, before)
			t.Logf("%d writes in the update, %d in its rollback", writes, backWrites)

			seed, cases := uint64(len(v.maker)), map[string]func(*testing.T){}
			for _, at := range cuts(writes, sample, seed) {
				cases["resume-"+at.String()] = func(t *testing.T) {
					r, before := start(t)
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
			}
			rollBack := func(updateCut, rollbackCut cut) func(*testing.T) {
				return func(t *testing.T) {
					r, before := start(t)
					r.die(t, updateCut, applyAll)
					if r.options.To = ""; rollbackCut.write > 0 {
						r.die(t, rollbackCut, rollBackAll)
					}
					if err := returnUpdate(t.Context(), r.open(t)); err != nil {
						t.Fatal(err)
					}
					r.mustBeBackAt(t, before)
				}
			}
			for _, at := range cuts(writes, sample, seed+10) {
				cases["rollback-"+at.String()] = rollBack(at, cut{})
			}
			for _, at := range cuts(backWrites, sample, seed+20) {
				cases["resume-rollback-"+at.String()] = rollBack(cut{}, at)
			}
			runTogether(t, cases)
		})
	}
}

func TestABadBuildStopsAtItsFirstHostAndIsTakenBack(t *testing.T) {
	if testing.Short() {
		t.Skip("an update adds no concurrency to the upgrade's")
	}
	t.Parallel()
	for _, bad := range []struct{ host, component, step string }{{"n1.test", "node", "restart-kubelet"}, {"m1.test", "control-plane", "master-images"}} {
		t.Run(bad.component, func(t *testing.T) {
			t.Parallel()
			r := updatable(t, "one-master.ini", "ansible", "bad-build@"+bad.host)
			before := r.withImages()
			client := r.open(t)
			outcome, err := client.Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: 10 * time.Second}})
			if err == nil || !strings.Contains(err.Error(), bad.step+" failed on "+bad.host) {
				t.Fatalf("the update ended with %v", err)
			}
			r.must(t, "n2.test", "rpm -q origin-node-3.10.0 && docker ps | grep origin-node:v3.10 && ! docker ps | grep origin-node:v3.10.1")
			if !slices.ContainsFunc(outcome.Hosts, func(h Host) bool { return h.Name == bad.host && h.State == PartWay }) {
				t.Errorf("the hosts are %v", outcome.Hosts)
			}
			r.options.To = ""
			if err := rollBackAll(t.Context(), r.open(t)); err != nil {
				t.Fatal(err)
			}
			r.mustBeBackAt(t, before)
		})
	}
}
