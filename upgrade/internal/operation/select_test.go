package operation

import (
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

var (
	old, upgraded, updated = [3]string{build39, build39, build39}, [3]string{build310, build310, build310}, [3]string{newer310, newer310, newer310}

	anUpgrade = []string{"upgrade-1 opened", "upgrade-1 backed-up", "upgrade-1 closed"}
	anUpdate  = []string{"zstream-2 opened", "zstream-2 closed"}
	aRollout  = []string{"update-3 opened", "update-3 groups-saved", "update-3 closed"}
)

func then(earlier []string, lines ...string) []string { return slices.Concat(earlier, lines) }

// told is the operation's last words and its id in the journal, or else the check and message that refuse it.
func told(op *Operation, refused diag.Findings) string {
	switch {
	case refused != nil:
		return "refused: " + refused[0].Check + ": " + refused[0].Message
	case op == nil:
		return "nothing"
	}
	return op.Wording.Complete + " [" + op.View.Journal.Operation() + "]"
}

func TestWhatApplySelects(t *testing.T) {
	for name, test := range map[string]struct {
		versions [3]string
		journal  []string
		damage   func(*facts.Cluster)
		want     string
	}{
		"a cluster at 3.9":           {old, nil, nil, "The cluster is at 3.10. []"},
		"another tool's half":        {[3]string{build310, build310, build39}, nil, nil, "The cluster is at 3.10. []"},
		"an open upgrade":            {upgraded, anUpgrade[:2], nil, "The cluster is at 3.10. [upgrade-1]"},
		"a finished upgrade":         {upgraded, anUpgrade, nil, "group's configuration. []"},
		"a late worker":              {[3]string{build310, build310, build39}, anUpgrade, nil, "The cluster is at 3.10. [upgrade-1]"},
		"after a rollback":           {old, then(anUpgrade, "upgrade-1 rollback-begun", "upgrade-1 rolled-back"), nil, "The cluster is at 3.10. []"},
		"a build is asked for":       {upgraded, anUpgrade, func(c *facts.Cluster) { c.Settings.Builds.Asked = newer310 }, "Every host runs 3.10.1. []"},
		"a build that is older":      {updated, nil, func(c *facts.Cluster) { c.Settings.Builds.Asked = build310 }, "would be a downgrade"},
		"an open update":             {upgraded, anUpdate[:1], nil, "Every host runs 3.10.1. [zstream-2]"},
		"a late worker in a rollout": {[3]string{build310, build310, build39}, aRollout[:1], nil, "refused: order: w2 is still to be upgraded"},
		"a stopped etcd pod":         {upgraded, anUpgrade, func(c *facts.Cluster) { delete(c.Hosts[0].Files, facts.EtcdManifest) }, "group's configuration. []"},
		"the same with no journal":   {upgraded, nil, func(c *facts.Cluster) { delete(c.Hosts[0].Files, facts.APIManifest) }, "group's configuration. []"},
		"a worker half way back":     {upgraded, then(anUpgrade, "upgrade-1 return-begun w1"), nil, "refused: rollback"},
		"a retired one":              {upgraded, then(anUpgrade, "upgrade-1 return-begun w9"), nil, "The cluster is at 3.10. [upgrade-1]"},
		"a rollout half way back":    {upgraded, then(aRollout, "update-3 rollback-begun"), nil, "group's configuration. [update-3]"},
	} {
		c := testCluster(t, test.versions, test.journal...)
		if test.damage != nil {
			test.damage(c)
		}
		if got := told(Select(c, Request{Command: Apply})); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestWhatARollbackSelects(t *testing.T) {
	const backTo39, backTo310, previous = "back at 3.9. [upgrade-1]", "back at 3.10.0. [zstream-2]", "repeats the change. [update-3]"
	worker := map[string]bool{"w1": true}
	updateUndone := then(slices.Concat(anUpgrade, anUpdate), "zstream-2 rollback-begun", "zstream-2 rolled-back")
	for name, test := range map[string]struct {
		journal []string
		request Request
		want    string
	}{
		"an empty journal":               {nil, Request{}, "refused: rollback-snapshot"},
		"the upgrade":                    {anUpgrade, Request{}, backTo39},
		"the update":                     {slices.Concat(anUpgrade, anUpdate), Request{}, backTo310},
		"two steps at once":              {slices.Concat(anUpgrade, anUpdate), Request{To: "3.9"}, "leads to 3.10.0 and not to 3.9"},
		"again":                          {updateUndone, Request{}, "nothing"},
		"again, for a worker":            {updateUndone, Request{Limit: worker}, "is rolled back already"},
		"the second step":                {updateUndone, Request{To: "3.9"}, backTo39},
		"the second step, once begun":    {then(updateUndone, "upgrade-1 rollback-begun"), Request{}, backTo39},
		"the rollout":                    {slices.Concat(anUpgrade, aRollout), Request{}, previous},
		"past the rollout":               {slices.Concat(anUpgrade, aRollout), Request{To: "3.9"}, backTo39},
		"past an open rollout":           {slices.Concat(anUpgrade, aRollout[:2]), Request{To: "3.9"}, backTo39},
		"a worker, past an open rollout": {slices.Concat(anUpgrade, aRollout[:2]), Request{To: "3.9", Limit: worker}, "is not finished"},
		"a rollout that saved nothing":   {then(anUpgrade, "update-3 opened", "update-3 closed"), Request{}, "no earlier node configuration"},
		"a late worker after a rollout":  {then(slices.Concat(anUpgrade, aRollout), "upgrade-1 turn-begun w1", "upgrade-1 closed"), Request{}, previous},
		"the update, past a late worker": {then(slices.Concat(anUpgrade, anUpdate), "upgrade-1 returned w1"), Request{To: "3.10.0"}, backTo310},
		"the same in its turn":           {then(slices.Concat(anUpgrade, anUpdate), "upgrade-1 turn-begun w1"), Request{To: "3.10.0"}, "the upgrade of w1 was begun"},
		"bare, in its turn":              {then(slices.Concat(anUpgrade, anUpdate), "upgrade-1 turn-begun w1"), Request{}, "but the earlier upgrade-1"},
		"a late worker under an update":  {then(slices.Concat(anUpgrade, anUpdate), "upgrade-1 turn-begun w1"), Request{To: "3.9", Limit: worker}, backTo39},
		"an update that is only planned": {anUpgrade, Request{PlannedBuild: newer310}, "has not begun"},
	} {
		test.request.Command = Rollback
		if got := told(Select(testCluster(t, upgraded, test.journal...), test.request)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestALateWorkerGetsTheMastersBuild(t *testing.T) {
	op, _ := Select(testCluster(t, [3]string{newer310, newer310, build39}, slices.Concat(anUpgrade, anUpdate)...), Request{Command: Apply})
	if v := op.View; v.Package("-node") != "origin-node-3.10.1-1.el7*" || v.Images().Node != "docker.io/openshift/origin-node:v3.10.1" {
		t.Errorf("it gets %s and %s", v.Package("-node"), v.Images().Node)
	}
}

func TestARebuiltWorkerStartsAfresh(t *testing.T) {
	c := testCluster(t, [3]string{build310, build310, build39}, "upgrade-1 opened", "upgrade-1 turn-begun m1", "upgrade-1 step-done w2", "upgrade-1 closed")
	c.Settings.Hosts[0].RebootMaster = true
	op, _ := Select(c, Request{Command: Apply})
	if first := op.Record.First; slices.Contains(op.View.Journal.Known(), "w2") || len(first) != 1 || first[0].Host != "w2" {
		t.Errorf("the journal knows %v, and is told %v", op.View.Journal.Known(), first)
	}
	if steps.Reboots(op.View, c.Hosts[0], false) {
		t.Error("the master would be rebooted for it")
	}
}

func TestARolloutThatMovedNodesUnsavedSavesNoPart(t *testing.T) {
	c := testCluster(t, upgraded, "update-3 opened")
	c.Hosts[1].Group = "node-config-infra"
	op, _ := Select(c, Request{Command: Apply})
	if notes := op.Record.Notes(op.View); len(notes) != 1 || notes[0].Groups.Hosts["w1"] != "node-config-compute" {
		t.Fatalf("before any move it saves %+v", notes)
	}
	op, _ = Select(c.WithJournal(testJournal(t, []string{"update-3 opened", "update-3 turn-begun w2 drain-for-config"})), Request{Command: Apply})
	if notes := op.Record.Notes(op.View); len(notes) > 0 {
		t.Errorf("after one it saves %+v", notes)
	}
}
