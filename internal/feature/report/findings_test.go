package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/okdup/okdup/diag"
)

func TestFindingsFoldHostsAndPutErrorsFirst(t *testing.T) {
	findings := diag.Findings{
		{Check: "note", Severity: diag.Info, Message: "two\nlines"},
		{Check: "disk", Severity: diag.Warning, Waived: true, Host: "m1", Message: "full"},
	}
	for i := range 10 {
		findings = append(findings, diag.Finding{Check: "name", Severity: diag.Error, File: "hosts", Line: 7, Host: fmt.Sprint("n", i), Message: "bad \x1b[2J", Fix: "mend it"})
	}
	want := `error [name] hosts:7 on 10 hosts: n0, n1, n2, n3, n4 and 5 more
  bad \x1b[2J
  fix: mend it

warning [disk] (waived) on m1
  full

info [note]
  two
  lines

1 error, 1 warning
`
	var b strings.Builder
	if err := Findings(&b, findings); err != nil || b.String() != want {
		t.Errorf("got %v\n%s\nwant\n%s", err, b.String(), want)
	}
}

func TestHarmless(t *testing.T) {
	if got, want := Harmless("é\t\r\x00\u009b\u202e\xff\uFFFD\n"), "é\t"+`\x0d\x00\u009b\u202e\xff`+"\uFFFD\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDiffColours(t *testing.T) {
	const unified = "--- a\n@@ -1 +1 @@\n-- x\n+- y\n z\n"
	if got := (Style{}).Diff(unified, ""); got != unified {
		t.Errorf("plain: %q", got)
	}
	want := "\x1b[1m--- a\x1b[0m\n\x1b[36m@@ -1 +1 @@\x1b[0m\n\x1b[31m-- x\x1b[0m\n\x1b[32m+- y\x1b[0m\n z\n"
	if got := (Style{colour: true}).Diff(unified, ""); got != want {
		t.Errorf("coloured: %q", got)
	}
}

func TestFindingsPutLossFirstAndListThoseOfOneCause(t *testing.T) {
	findings := diag.Findings{{Check: "examples", Severity: diag.Warning, Message: "stale"}}
	for _, file := range []string{"a", "b", "c"} {
		for _, host := range []string{"m1", "m2"} {
			findings = append(findings, diag.Finding{Check: "expiry", Severity: diag.Error, Host: host, Message: file + " has ended", Fix: "renew"})
		}
	}
	findings = append(findings,
		diag.Finding{Check: "outage", Severity: diag.Warning, Message: "one router"},
		diag.Finding{Check: "empty-dir", Severity: diag.Warning, Message: "deleted"},
	)
	want := `warning [empty-dir]
  deleted

warning [outage]
  one router

error [expiry]
  m1, m2: a has ended
  m1, m2: b has ended
  m1, m2: c has ended
  fix: renew

warning [examples]
  stale

1 error, 3 warnings
`
	if got := (Style{}).Findings(findings); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got, want := (Style{}).recap(findings), "Data at risk: see empty-dir\nOutages: see outage\nErrors: see expiry\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOneCauseThatFailsSeveralVerificationsIsOneFinding(t *testing.T) {
	var findings diag.Findings
	for _, aspect := range []string{"nodes", "add-ons", "sccs"} {
		findings = append(findings, diag.Finding{Check: "verify-" + aspect, Severity: diag.Error, Message: "the API could not be read", Fix: "repair the masters first"})
	}
	same(t, Style{}.Findings(findings), `error [verify-nodes] [verify-add-ons] [verify-sccs]
  the API could not be read
  fix: repair the masters first

1 error
`)
}

func TestALostHostIsOneFinding(t *testing.T) {
	findings := diag.Findings{
		{Check: "host-lost", Severity: diag.Warning, Host: "n1", Message: "bare", Fix: "replace n1"},
		{Check: "host-lost", Severity: diag.Warning, Host: "n2", Message: "bare", Fix: "replace n2"},
		{Check: "node-ready", Severity: diag.Error, Host: "n1", Message: "lost", Fix: "replace n1"},
	}
	same(t, Style{}.Findings(findings), `error [node-ready] [host-lost] on n1
  lost
  fix: replace n1

warning [host-lost] on n2
  bare
  fix: replace n2

1 error, 1 warning
`)
}
