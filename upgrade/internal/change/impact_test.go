package change_test

import (
	"testing"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
)

func TestWhatChangesDoToTheirHostAndNoOther(t *testing.T) {
	type changes = []change.Change
	c := factstest.Cluster(t, factstest.New, "m1", "w1")
	const drained, out, nodeStarts, masterStarts, masterReturns, restarted = 1, 2, 4, 8, 16, 32
	for name, test := range map[string]struct {
		changes changes
		want    int
	}{
		"a cordon evicts nothing":             {changes{change.Cordon{}}, 0},
		"a drain counts after the uncordon":   {changes{change.Drain{}, change.Uncordon{}}, drained | out},
		"a stopped node is out, not drained":  {changes{change.Unit{Verb: "stop", Name: "origin-node"}}, out},
		"another stopped unit leaves it in":   {changes{change.Unit{Verb: "stop", Name: "dnsmasq"}}, 0},
		"a reboot takes the node out":         {changes{change.Reboot{}, change.ProveNode{}}, out | nodeStarts | restarted},
		"an admitted node starts":             {changes{change.AdmitNode{}}, nodeStarts | restarted},
		"a harmless move leaves the pods":     {changes{change.MoveNode{}}, nodeStarts | restarted},
		"new pods start the master":           {changes{change.AwaitMasterPods{}}, masterStarts | restarted},
		"a new build starts the master":       {changes{change.AwaitMasterBuild{}}, masterStarts | restarted},
		"etcd's pod is only a restart":        {changes{change.AwaitEtcdPod{}}, restarted},
		"an old node is only a restart":       {changes{change.AwaitOldNode{}}, restarted},
		"a master returns on kept files":      {changes{change.PutBack{}, change.AwaitMasterUnits{}}, masterReturns | restarted},
		"not if they come back after a start": {changes{change.AwaitMasterUnits{}, change.PutBack{}}, restarted},
		"kept files alone start nothing":      {changes{change.PutBack{}}, 0},
	} {
		var impact change.Impact
		for _, one := range test.changes {
			impact.Add(c.Host("m1"), one, false)
		}
		e := impact.On(c.Host("m1"))
		for bit, got := range map[int]bool{drained: e.Drained, out: e.Out, nodeStarts: e.NodeStarts, masterStarts: e.MasterStarts, masterReturns: e.MasterReturns, restarted: e.Restarted} {
			if got != (test.want&bit != 0) {
				t.Errorf("%s: effect %d is %t in %+v", name, bit, got, e)
			}
		}
		if other := impact.On(c.Host("w1")); other != (change.Effects{}) {
			t.Errorf("%s: another host has %+v", name, other)
		}
	}
}

func TestAGuardNeitherSetsNorClearsChanged(t *testing.T) {
	h := factstest.Cluster(t, factstest.New, "m1").Host("m1")
	var impact change.Impact
	for i, next := range []struct{ guard, want bool }{{true, false}, {false, true}, {true, true}} {
		impact.Add(h, change.WriteFile{}, next.guard)
		if got := impact.On(h).Changed; got != next.want {
			t.Errorf("after change %d, Changed is %t", i+1, got)
		}
	}
}

func TestOnlyReplacingEtcdsDataIsARestore(t *testing.T) {
	for one, want := range map[change.Change]bool{change.SnapshotEtcd{}: false, change.StageSnapshot{}: false, change.RestoreEtcd{}: true} {
		var impact change.Impact
		if impact.Add(nil, one, false); impact.Restores != want {
			t.Errorf("%T: Restores is %t", one, impact.Restores)
		}
	}
}
