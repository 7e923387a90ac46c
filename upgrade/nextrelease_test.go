package upgrade

import (
	"context"
	"errors"
	"flag"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

var sweepUpgrades = flag.Int("sweep-upgrades", 0, "also cut each platform's upgrade to 3.11 at so many writes")

// TestUpgradeSweep cuts the upgrade from 3.10 to 3.11, and its rollback.
func TestUpgradeSweep(t *testing.T) {
	depth.Slow(t)
	sweepVariants(t, journal.Upgrade, *sweepUpgrades, func(t *testing.T, v variant) *rehearsal {
		r := at310(t, v)
		r.options.To = "3.11"
		return r
	})
}

// TestBothUpgradesSweep cuts the run from 3.9 to 3.11: around the start of its second operation, and anywhere with -sweep-upgrades.
func TestBothUpgradesSweep(t *testing.T) {
	if testing.Short() || *sweepUpgrades == 0 && !*sweepAll {
		t.Skip("needs -sweep-upgrades")
	}
	t.Parallel()
	start := func(t *testing.T) *rehearsal {
		r := rehearse(t, "small.ini")
		r.options.To = "3.11"
		return r
	}
	first := rehearse(t, "small.ini").die(t, cut{}, applyAll)
	r := start(t)
	before := r.withImages()
	writes := r.die(t, cut{}, applyAll)
	want := effectOf(before, r.withImages())
	all := cuts(writes, *sweepUpgrades, 4)
	for write := first; write <= first+12; write++ {
		all = append(all, cut{write, write%2 == 0})
	}
	cases := map[string]func(*testing.T){}
	for _, at := range all {
		cases["resume-"+at.String()] = func(t *testing.T) { resumeWithImages(t, start(t), at, want) }
	}
	runTogether(t, cases)
}

// leftBy311 is what stays after a rollback: the classes that its API makes, and rpm's copy of a file that it did not replace.
var leftBy311 = regexp.MustCompile(`^api priorityclasses/system-(node|cluster)-critical$| file /etc/.*\.rpmnew$`)

func (r *rehearsal) leavingOut311(before map[string]string) map[string]string {
	after := r.withImages()
	maps.DeleteFunc(after, func(key, _ string) bool { return before[key] == "" && leftBy311.MatchString(key) })
	return after
}

const priorityClass = `oc create -f - <<<'{"apiVersion": "scheduling.k8s.io/v1beta1", "kind": "PriorityClass", "metadata": {"name": "urgent"}, "value": 1000}'`

func TestARollbackTo310DropsNoFieldUnseen(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the conversion's")
	}
	t.Parallel()
	r := rehearseAt(t, "3.10", "bare.ini")
	r.options.To = "3.11"
	if err := applyAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	r.options.To = ""
	options := RollbackOptions{RunOptions: RunOptions{WaitTimeout: patientWait, Confirm: func(*Plan) error {
		r.must(t, "m1.test", priorityClass)
		return nil
	}}}
	_, err := r.open(t).Rollback(t.Context(), options)
	if err == nil || !strings.Contains(err.Error(), "set since the rollback began") || !strings.Contains(err.Error(), "urgent") {
		t.Fatalf("with a class made after the plan, the rollback ended with %v", err)
	}

	// No API is left to ask.
	r.must(t, "m1.test", "sed -i 's/start master api/start master broken/' /etc/origin/node/pods/apiserver.yaml")
	(&world{t: t}).eventually(func() error {
		if _, code := r.Exec("m1.test", "oc get nodes"); code == 0 {
			return errors.New("the API still answers")
		}
		return nil
	})
	refusal, _ := errors.AsType[diag.Findings](rollBackAll(t.Context(), r.open(t)))
	if !slices.ContainsFunc(refusal, func(f diag.Finding) bool { return f.Check == "data-loss" && strings.Contains(f.Message, "cannot tell") }) {
		t.Errorf("without an API, the rollback was refused with %v", refusal)
	}
}

func TestTheOnlyMasterGoesBackFromAKubeletThatDoesNotStart(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the conversion's")
	}
	t.Parallel()
	r := rehearseAt(t, "3.10", "bare.ini")
	before := r.withImages()
	r.options.To = "3.11"
	saved := r.plan(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client := r.open(t)
	// The run dies once the master has its new packages.
	client.aroundWrite = func(write func() error) error {
		if !strings.HasPrefix(r.must(t, "m1.test", "rpm -q --qf '%{VERSION}' origin-node"), "3.11") {
			return write()
		}
		cancel()
		client.Close()
		return errKilled
	}
	if err := applyPlan(ctx, client, saved); err == nil {
		t.Fatal("the run was not cut")
	}
	r.must(t, "m1.test", "echo >/usr/bin/hyperkube; docker stop $(docker ps -q)")

	r.options.To = ""
	if err := rollBackAll(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(effectOf(before, before), effectOf(before, r.leavingOut311(before))); diff != "" {
		t.Errorf("the cluster is not as it was:\n%s", diff)
	}

	// The plan that is still saved does not bring its --to back.
	outcome, err := r.open(t).Apply(t.Context(), nil, ApplyOptions{RunOptions: RunOptions{WaitTimeout: patientWait}, Saved: saved})
	if err != nil || strings.HasPrefix(outcome.Operation, "upgrade-") {
		t.Errorf("a later apply ran %q: %v", outcome.Operation, err)
	}
}
