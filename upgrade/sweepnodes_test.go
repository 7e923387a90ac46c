package upgrade

import (
	"context"
	"errors"
	"flag"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/internal/testkit/depth"
)

var sweepNodes = flag.Int("sweep-nodes", 0, "cut each command of \"okdup nodes\" at so many writes, on more clusters")

// nodeCase is one command of "okdup nodes" on a cluster.
type nodeCase struct {
	release, cluster string
	faults           []string
	options          NodesOptions
}

func (c nodeCase) start(t *testing.T) *rehearsal {
	return rehearseAt(t, c.release, c.cluster, c.faults...)
}

func (c nodeCase) run(ctx context.Context, client *Client) error {
	c.options.WaitTimeout = patientWait
	return completed(client.Nodes(ctx, c.options))
}

func completed(outcome *Outcome, err error) error {
	if err == nil && outcome.Changed && !outcome.Complete {
		err = errors.New("the work is not complete")
	}
	return err
}

func workOn(command string, hosts ...string) NodesOptions {
	return NodesOptions{NodeWork: NodeWork{Command: command, Hosts: hosts}}
}

func TestSweepOfNodes(t *testing.T) {
	depth.Slow(t)
	if testing.Short() {
		t.Skip("it adds no concurrency to the scripts'")
	}
	t.Parallel()
	patchNight := NodesOptions{NodeWork: NodeWork{Command: MaintainNodes}, Update: true, Reboot: RebootIfNeeded}
	cases := map[string]nodeCase{
		"add":      {"3.11", "growing.ini", nil, workOn(AddNodes)},
		"remove":   {"3.10", "growing.ini", nil, workOn(RemoveNodes, "n1.test")},
		"replace":  {"3.10", "bare.ini", []string{"host-lost@n2.test"}, workOn(ReplaceNodes, "n2.test")},
		"maintain": {"3.10", "bare.ini", []string{"os-updates"}, patchNight},
	}
	if *sweepNodes > 0 {
		cases["replace-crio"] = nodeCase{"3.11", "crio-groups.ini", []string{"host-lost@n1.test"}, workOn(ReplaceNodes, "n1.test")}
		cases["maintain-3.9"] = nodeCase{"3.9", "etcd-apart.ini", []string{"os-updates"}, patchNight}
		cases["maintain-three-masters"] = nodeCase{"3.11", "three-masters.ini", []string{"os-updates"}, patchNight}
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			swept{start: c.start, run: c.run}.sweep(t, max(*sweepNodes, 2))
		})
	}
}

// swept is a command that must finish from any cut, and leave what an undisturbed run leaves.
type swept struct {
	start func(*testing.T) *rehearsal
	run   func(context.Context, *Client) error
	// proof, unless it is nil, looks at the lab before the command, and returns what to test after it.
	proof func(*testing.T, *rehearsal) func()
	// prepare, unless it is nil, comes between that look and the command.
	prepare func(*testing.T, *rehearsal)
}

func (s swept) sweep(t *testing.T, sample int) {
	var writes int64
	want := s.effect(t, func(r *rehearsal) { writes = r.die(t, cut{}, s.run) })
	if writes == 0 {
		t.Fatal("the undisturbed run changed nothing")
	}
	t.Logf("%d writes", writes)
	resumed := map[string]func(*testing.T){}
	for _, at := range cuts(writes, sample, 1) {
		resumed[at.String()] = func(t *testing.T) { s.resumeFrom(t, at, want) }
	}
	runTogether(t, resumed)
}

func (s swept) resumeFrom(t *testing.T, at cut, want effect) {
	got := s.effect(t, func(r *rehearsal) {
		r.die(t, at, s.run)
		if err := s.run(t.Context(), r.open(t)); err != nil {
			t.Fatal(err)
		}
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the end state differs from a clean run's:\n%s", diff)
	}
}

// stutter kills the command again and again in one lab, each time later by stride writes, until a run reaches its end.
func (s swept) stutter(t *testing.T, stride int64) {
	s.effect(t, func(r *rehearsal) {
		for n := int64(1); ; n++ {
			at := cut{write: n * stride, after: n%2 == 0}
			if r.die(t, at, s.run) < at.write {
				t.Logf("%d cuts", n-1)
				return
			}
		}
	})
}

// effect is what some work does to a fresh lab, which it has to leave finished and clean.
func (s swept) effect(t *testing.T, work func(*rehearsal)) effect {
	r := s.start(t)
	before := r.lasting()
	var prove func()
	if s.proof != nil {
		prove = s.proof(t, r)
	}
	if s.prepare != nil {
		s.prepare(t, r)
	}
	work(r)
	got := effectOf(before, r.lasting())
	if prove != nil {
		prove()
	} else if cmp.Equal(got, effectOf(before, before)) {
		t.Error("the lab is as it was")
	}
	if status, err := r.open(t).Status(t.Context()); err != nil || status.Unfinished {
		t.Errorf("status has something unfinished: %+v, %v", status, err)
	}
	r.mustBeClean(t)
	return got
}
