package upgrade

import (
	"flag"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

var sweepUpdates = flag.Int("sweep-updates", 0, "also cut each platform's update at so many writes")

// updatable is a cluster at 3.10.0, upgraded by okdup or installed by openshift-ansible, that is asked for 3.10.1.
func updatable(t *testing.T, cluster, maker string, faults ...string) *rehearsal {
	t.Helper()
	r := at310(t, variant{cluster, maker}, append(faults, "newer-build")...)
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
	if diff := cmp.Diff(effectOf(before, before), effectOf(before, r.leavingOut311(before))); diff != "" {
		t.Errorf("the cluster is not as it was:\n%s", diff)
	}
	r.mustBeClean(t)
}

func TestUpdateSweep(t *testing.T) {
	depth.Slow(t)
	sweepVariants(t, journal.Update, *sweepUpdates, func(t *testing.T, v variant) *rehearsal { return updatable(t, v.cluster, v.maker) })
}

func TestABadBuildStopsAtItsFirstHostAndIsTakenBack(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("an update adds no concurrency to the upgrade's")
	}
	t.Parallel()
	for _, bad := range []struct{ host, component, step string }{{"n1.test", "node", "restart-kubelet"}, {"m1.test", "control-plane", "master-images"}} {
		t.Run(bad.component, func(t *testing.T) {
			t.Parallel()
			var before map[string]string
			var outcome *Outcome
			r := failsWith(t, func(limit time.Duration) (_ *rehearsal, err error) {
				r := updatable(t, "one-master.ini", "ansible", "bad-build@"+bad.host)
				before = r.withImages()
				outcome, err = r.open(t).Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: limit}})
				return r, err
			}, bad.step+" failed on "+bad.host)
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
