package report

import (
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade"
)

func TestATallReportEndsWithWhatMatters(t *testing.T) {
	low := Style{width: NarrowWidth, height: 4}
	broken := diag.Findings{{Check: "etcd-health", Severity: diag.Error, Message: "down", Fix: "start it"}}
	status := &upgrade.Status{Conditions: make([]upgrade.Condition, 3), Findings: broken}
	verification := &upgrade.Verification{Findings: broken}
	certificates := &upgrade.Certificates{Certificates: []upgrade.Certificate{{
		End: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC), Renewable: true, Places: []upgrade.CertificatePlace{{Host: "m1", Path: "/etc/etcd/peer.crt"}},
	}}}
	for text, end := range map[string]string{
		low.Status(status):             "\nErrors: see etcd-health\n",
		low.Verification(verification): "\nErrors: see etcd-health\n",
		low.Certificates(certificates): "\nThe first to end is etcd/peer.crt, on 2030-01-02.\n",
	} {
		if !strings.HasSuffix(text, end) {
			t.Errorf("this does not end with %q:\n%s", end, text)
		}
	}
}

func TestANewGroupsWholeFileNeedsVerbose(t *testing.T) {
	file := "--- /dev/null\n+++ inventory:fresh/node-config.yaml\n@@ -0,0 +1,30 @@\n" + strings.Repeat("+line\n", 30)
	plan := &upgrade.Plan{Diffs: []diag.ConfigDiff{{Kind: diag.GroupDiff, Names: []string{"fresh"}, Diff: file}}}
	same(t, Style{}.configDiffs(plan, false), "Configuration of group fresh\n  The group is new; -v shows its whole file.\n")
	if text := (Style{}).configDiffs(plan, true); strings.Count(text, "+line") != 30 {
		t.Errorf("with -v:\n%s", text)
	}
}

func TestAVerboseListingWrapsWaitsAndNotCommands(t *testing.T) {
	work := upgrade.Work{Changes: []upgrade.Change{
		{Action: "wait", Target: "until the node's new pods run, and it is Ready"},
		{Action: "run", Target: "/usr/bin/tool --with many --flags and --more of them"},
	}}
	same(t, narrow.work("Step", work, "  ", true), `Step
  wait until the node's new pods run,
    and it is Ready
  run /usr/bin/tool --with many --flags and --more of them
`)
}
