package upgrade

import (
	"context"
	"errors"
	"flag"
	"testing"

	"github.com/google/go-cmp/cmp"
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
	outcome, err := client.Nodes(ctx, c.options)
	if err == nil && outcome.Changed && !outcome.Complete {
		err = errors.New("the work is not complete")
	}
	return err
}

func workOn(command string, hosts ...string) NodesOptions {
	return NodesOptions{NodeWork: NodeWork{Command: command, Hosts: hosts}}
}

// The same command must finish from any cut, and leave what an undisturbed run leaves.
func TestSweepOfNodes(t *testing.T) {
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
			r := c.start(t)
			before := r.lasting()
			writes := r.die(t, cut{}, c.run)
			want := effectOf(before, r.lasting())
			if cmp.Equal(want, effectOf(before, before)) {
				t.Fatal("the undisturbed run changed nothing")
			}
			r.mustBeClean(t)
			t.Logf("%d writes", writes)
			resumed := map[string]func(*testing.T){}
			for _, at := range cuts(writes, max(*sweepNodes, 2), 1) {
				resumed[at.String()] = func(t *testing.T) { c.resumeFrom(t, at, want) }
			}
			runTogether(t, resumed)
		})
	}
}

func (c nodeCase) resumeFrom(t *testing.T, at cut, want effect) {
	r := c.start(t)
	before := r.lasting()
	r.die(t, at, c.run)
	if err := c.run(t.Context(), r.open(t)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, effectOf(before, r.lasting())); diff != "" {
		t.Errorf("the end state differs from a clean run's:\n%s", diff)
	}
	if status, err := r.open(t).Status(t.Context()); err != nil || status.Unfinished {
		t.Errorf("status has something unfinished: %+v, %v", status, err)
	}
	r.mustBeClean(t)
}
