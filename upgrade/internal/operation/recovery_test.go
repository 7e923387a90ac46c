package operation

import (
	"slices"
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/renewal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Status advises "okdup rollback" for it, so that command must find it whatever has happened since.
func TestARenewalsRollbackIsFinishedFirst(t *testing.T) {
	begun := then(anUpgrade, "certs-2 opened", "certs-2 closed", "certs-2 rollback-begun")
	for name, test := range map[string]struct {
		journal []string
		command Command
		want    string
	}{
		"apply":                    {begun, Apply, "refused: rollback: a rollback of certs-2 was begun"},
		"rollback after a restore": {then(begun, "restore-3 opened", "restore-3 closed"), Rollback, "in use again. [certs-2]"},
		"apply once it has ended":  {then(begun, "certs-2 rolled-back"), Apply, "group's configuration. []"},
	} {
		if got := told(Select(testCluster(t, upgraded, test.journal...), Request{Command: test.command})); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestARenewalWaitsForWhatIsHalfway(t *testing.T) {
	for name, test := range map[string]struct {
		journal []string
		want    string
	}{
		"a worker in its turn": {then(anUpgrade, "zstream-2 opened", "zstream-2 turn-begun w1 drain"), "the update zstream-2 was begun"},
		"a rollback":           {then(anUpgrade, "upgrade-1 rollback-begun"), "a rollback of upgrade-1 was begun"},
		"a restore":            {then(anUpgrade, "restore-2 opened", "restore-2 turn-begun m1 restore-etcd"), "a restore of etcd was begun"},
		"a maintenance":        {then(anUpgrade, "maintain-2 opened", "maintain-2 turn-begun w1 maintain"), "the maintenance of w1 was begun"},
	} {
		if refused := refuseHalfway(testCluster(t, upgraded, test.journal...), Request{Command: Renew}); len(refused) != 1 || !strings.Contains(refused[0].Message, test.want) {
			t.Errorf("%s: got %v, want %q", name, refused, test.want)
		}
	}
	short := testCluster(t, upgraded, anUpgrade...)
	short.Outside = []*facts.Host{{Host: &settings.Host{Name: "m2", Master: true, Etcd: true}}}
	if refused := refuseHalfway(short, Request{Command: Renew}); len(refused) != 1 || refused[0].Check != "host-lost" {
		t.Errorf("with a master lost: %v", refused)
	}
	paused := testCluster(t, upgraded, then(anUpgrade, "zstream-2 opened", "zstream-2 turn-begun w1 drain", "zstream-2 turn-ended w1 drain")...)
	if refused := refuseHalfway(paused, Request{Command: Renew}); refused != nil {
		t.Errorf("between two turns: %v", refused)
	}
}

func TestARestoreAmidOtherWork(t *testing.T) {
	restore := Request{Command: Restore, Source: &steps.Source{}}
	t.Run("refuses a master that is half converted", func(t *testing.T) {
		c := testCluster(t, upgraded, anUpgrade[:2]...)
		delete(c.Hosts[0].Files, facts.APIManifest)
		if got := told(Select(c, restore)); !strings.Contains(got, "between two releases") {
			t.Error(got)
		}
	})
	t.Run("leaves a worker to the update that has it in hand", func(t *testing.T) {
		c := testCluster(t, upgraded, then(anUpgrade, "zstream-2 opened", "zstream-2 turn-begun w1 drain")...)
		if op, refused := Select(c, restore); refused != nil || op.Chosen(c.Host("w1")) || !op.Chosen(c.Host("w2")) {
			t.Errorf("it does not take w2 alone: %v", refused)
		}
	})
	t.Run("judges its snapshot only until the masters are back", func(t *testing.T) {
		stopped := then(anUpgrade, "restore-2 opened", "restore-2 rollback-begun", "restore-2 step-done m1 restore-etcd")
		for gates, lines := range [][]string{then(stopped, "restore-2 step-done m1 start-master"), stopped} {
			if op, refused := Select(testCluster(t, upgraded, lines...), restore); refused != nil || len(op.Gate) != gates {
				t.Errorf("after %q it does not have %d gates: %v", lines[len(lines)-1], gates, refused)
			}
		}
	})
}

func TestAMastersRebuildingHasARecordOfItsOwn(t *testing.T) {
	hosts := map[string][]string{"replace-1": {"w1"}, "replace-2": {"m1"}}
	log := factstest.Journal(t, func(entry *journal.Entry) { entry.Hosts = hosts[entry.Operation] }, "replace-1 opened", "replace-2 opened")
	c := testCluster(t, upgraded).WithJournal(log)
	for controlPlane, want := range map[string]string{"": "replace-1", "m1": "replace-2", "m2": ""} {
		if got := openReplacement(c, controlPlane).Journal.Operation(); got != want {
			t.Errorf("%q goes on with %q, want %q", controlPlane, got, want)
		}
	}
}

func TestAMastersKubeletWithAnEndedCertificateRestartsBeforeItsAPI(t *testing.T) {
	for _, test := range []struct {
		lapsed, journal []string
		woken           bool
	}{
		{nil, nil, false},
		{[]string{"m1"}, nil, true},
		{[]string{"m1"}, []string{"certs-1 opened", "certs-1 step-done m1 wake-kubelet"}, false},
	} {
		c := openOf(testCluster(t, upgraded, then(anUpgrade, test.journal...)...), journal.Renewal)
		c.Host("m1").Units["origin-node"] = host.Unit{Load: "loaded", Active: "active"}
		plan := &renewal.Plan{Lapsed: test.lapsed, Restarts: map[facts.Service][]string{facts.KubeletService: {"m1"}}}
		stages := steps.RenewalStages(target.Present(c).On(c), plan)
		wake := stages[slices.IndexFunc(stages, func(s steps.Stage) bool { return s.ID == "wake-kubelet" })]
		if got := wake.On(c.Host("m1")); got != test.woken {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
