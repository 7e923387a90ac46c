package upgrade

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/upgrade/internal/change"
)

func workersWith(edits string) []string {
	return []string{`{"openshift_node_groups": [{"name": "masters", "labels": ["node-role.kubernetes.io/master=true"]}, {"name": "workers",
		"labels": ["node-role.kubernetes.io/infra=true", "node-role.kubernetes.io/compute=true"], "edits": [{"key": "kubeletArguments.max-pods", "value": ["80"]}` + edits + `]}]}`}
}

var (
	reserving = workersWith(`, {"key": "kubeletArguments.system-reserved", "value": ["cpu=100m"]}, {"key": "iptablesSyncPeriod", "value": "45s"}`)
	fatal     = workersWith(`, {"key": "kubeletArguments.cgroup-driver", "value": ["cgroupfs"]}`)
	startsOf  = regexp.MustCompile(`started (\d+) times`)
)

// upgraded is a cluster that okdup took to 3.10, or that openshift-ansible installed at a release.
func upgraded(t *testing.T, sync string) *rehearsal {
	t.Helper()
	r := rehearseAt(t, map[string]string{"okdup": "3.9", "ansible": "3.10", "ansible-3.11": "3.11"}[sync], "one-master.ini")
	// On an installed cluster this only notes the inventory's values in the ConfigMaps.
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rehearsal) kubeletStarts() map[string]int {
	counts := map[string]int{}
	for key, value := range r.State() {
		if host, isNode := strings.CutSuffix(key, " unit origin-node.service"); isNode {
			counts[host], _ = strconv.Atoi(startsOf.FindStringSubmatch(value)[1])
		}
	}
	return counts
}

func (r *rehearsal) mustRun(t *testing.T, flag string, hosts ...string) {
	t.Helper()
	for _, host := range hosts {
		r.must(t, host, "grep -qx BOOTSTRAP_CONFIG_NAME=workers /etc/sysconfig/origin-node && ! test -e /var/lib/okdup/previous-config.json && pgrep -f 'hyperkube kubelet.*"+flag+"'")
	}
}

func TestRolloutRestartsEachKubeletAsOftenAsItMust(t *testing.T) {
	t.Parallel()
	for sync, restarts := range map[string]int{"okdup": 1, "ansible": 2, "ansible-3.11": 1} {
		t.Run(sync, func(t *testing.T) {
			if testing.Short() && sync == "okdup" {
				t.Skip("the command script has these")
			}
			t.Parallel()
			r := upgraded(t, sync)
			want := r.kubeletStarts()
			want["n1.test"] += restarts
			want["n2.test"] += restarts
			r.options.ExtraVars = reserving
			if err := applyAll(t.Context(), r.open(t)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, r.kubeletStarts()); diff != "" {
				t.Errorf("the kubelets' starts:\n%s", diff)
			}
			r.mustRun(t, "system-reserved", "n1.test", "n2.test")

			r.options.ExtraVars = fatal
			if err := applyAll(t.Context(), r.open(t)); err == nil || !strings.Contains(err.Error(), "cgroup driver") {
				t.Fatalf("the rollout ended with: %v", err)
			}
			r.await(t, "n1.test", "pgrep -f 'hyperkube kubelet.*system-reserved'")
			if s := r.status(t); s.Healthy || !hasFinding(s.Findings, "turn-failed", "n1.test") || s.Groups[1].Degraded != isTrue {
				t.Errorf("the status is %+v", s)
			}
			if got := r.kubeletStarts()["n2.test"]; got != want["n2.test"] {
				t.Errorf("n2's kubelet started %d times, not %d", got, want["n2.test"])
			}
			r.mustBeClean(t)
		})
	}
}

// One lab goes through a rollout for each cut, there and back by turns.
func TestSweepOfRollouts(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("a rollout for each cut")
	}
	t.Parallel()
	for _, sync := range []string{"okdup", "ansible"} {
		t.Run(sync, func(t *testing.T) {
			if !*sweepAll && sync == "okdup" {
				t.Skip("the sample takes the harder sync pod")
			}
			t.Parallel()
			r := upgraded(t, sync)
			r.options.ExtraVars = reserving
			good := r.die(t, cut{}, applyAll)
			r.options.ExtraVars = fatal
			bad := r.die(t, cut{}, applyFatal)
			t.Logf("%d writes in a rollout, %d in one that fails", good, bad)
			for i, at := range cuts(good, 2, 4) {
				r.options.ExtraVars = workersWith(fmt.Sprintf(`, {"key": "kubeletArguments.system-reserved", "value": ["cpu=%dm"]}, {"key": "iptablesSyncPeriod", "value": "%[1]ds"}`, 101+i))
				r.options.ExtraVars = append(r.options.ExtraVars, fmt.Sprintf("okdup_node_labels=rack=r%d", i))
				r.resumeRollout(t, at, fmt.Sprintf("cpu=%dm", 101+i))
			}
			r.options.ExtraVars = reserving
			r.resumeRollout(t, cut{}, "cpu=100m")
			for _, at := range cuts(bad, 1, 5) {
				r.options.ExtraVars = fatal
				r.die(t, at, applyFatal)
				r.options.ExtraVars = reserving
				r.resumeRollout(t, cut{}, "cpu=100m")
			}
		})
	}
}

func TestSweepOfARolloutsRollback(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("a rollout for each cut")
	}
	t.Parallel()
	r := upgraded(t, "okdup")
	tainted := strings.Replace(reserving[0], `{"key": "ipt`, `{"key": "kubeletArguments.register-with-taints", "value": ["slow=true:PreferNoSchedule"]}, {"key": "ipt`, 1)
	r.options.ExtraVars = []string{strings.Replace(tainted, `compute=true"`, `compute=true", "tier=gold"`, 1), "okdup_node_labels=rack=r1"}
	writes := r.die(t, cut{}, applyAll)
	for _, at := range append([]cut{{}}, cuts(writes, 5, 6)...) {
		if at.write > 0 {
			r.die(t, at, applyAll)
		}
		// The sync pod of a node whose move was cut short goes on by itself.
		for _, worker := range []string{"n1.test", "n2.test"} {
			if strings.Contains(r.must(t, worker, "cat /etc/sysconfig/origin-node"), "=rendered-") {
				r.await(t, "m1.test", "oc get nodes -l tier=gold -o name | grep "+worker)
			}
		}
		err := rollBackAll(t.Context(), r.open(t))
		// A rollout that has only made its backups has nothing to take back.
		if refusal, _ := errors.AsType[diag.Findings](err); err != nil && !hasFinding(refusal, "rollback-target", "") {
			t.Fatalf("cut %s: %v", at, err)
		}
		if labelled := r.must(t, "m1.test", "oc get nodes -l tier=gold -o name"); strings.Contains(labelled, ".test") {
			t.Fatalf("cut %s: these nodes keep the rollout's label: %s", at, labelled)
		}
		if nodes := r.must(t, "m1.test", "oc get nodes -o json"); strings.Contains(nodes, "PreferNoSchedule") || strings.Contains(nodes, `"rack"`) {
			t.Fatalf("cut %s: a Node keeps the rollout's taint or its host's label:\n%s", at, nodes)
		}
		for _, worker := range []string{"n1.test", "n2.test"} {
			r.must(t, worker, "grep -qx BOOTSTRAP_CONFIG_NAME=workers /etc/sysconfig/origin-node && ! grep -q cpu=100m /etc/origin/node/node-config.yaml")
		}
	}
}

func applyFatal(ctx context.Context, client *Client) error {
	if err := applyAll(ctx, client); !errors.Is(err, change.ErrBackInService) {
		return fmt.Errorf("the node was not given back: %w", err)
	}
	return nil
}

// resumeRollout takes the zero cut for a run that is not killed first.
func (r *rehearsal) resumeRollout(t *testing.T, at cut, flag string) {
	t.Helper()
	if at.write > 0 {
		r.die(t, at, applyAll)
	}
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatalf("%v: %v", at, err)
	}
	r.mustRun(t, flag, "n1.test", "n2.test")
	if left := r.must(t, "m1.test", "oc get configmaps -n openshift-node -o name; oc get nodes"); strings.Contains(left, "rendered") || strings.Contains(left, "Disabled") || !r.plan(t).Empty() {
		t.Fatalf("%v: something is left:\n%s", at, left)
	}
	r.mustBeClean(t)
}
