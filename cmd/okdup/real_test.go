package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/corpus"
	"github.com/okdup/okdup/internal/lab"
	"github.com/okdup/okdup/inventory"
)

// liftPins is the fix that a version pin's finding gives.
var liftPins = []string{
	"-e", "openshift_release=3.10", "-e", "openshift_version=3.10", "-e", "openshift_image_tag=v3.10", "-e", "openshift_pkg_version=-3.10*",
}

// TestRealInventories holds each public inventory to its outcome in testdata/real: it upgrades in the
// lab, or is refused for the causes listed there.
func TestRealInventories(t *testing.T) {
	if testing.Short() {
		t.Skip("a lab for each inventory")
	}
	dir := corpus.Dir(t, "inventories", "real")
	cases, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range cases {
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			hosts := filepath.Join(dir, entry.Name(), "hosts")
			findings := refusal(t, hosts)
			outcome, lift := causes(findings), []string(nil)
			if !slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Check != "version-pin" }) {
				if len(findings) > 0 {
					outcome, lift = outcome+"with the pins lifted, it ", liftPins
				}
				if code, output := okdup(t, slices.Concat([]string{"lab", "run", "-i", hosts}, lift)...); code != exitDone {
					t.Fatalf("lab run ended with %d:\n%s", code, output)
				}
				outcome += "upgrades\n"
			}
			compareWithFile(t, filepath.Join("testdata", "real", entry.Name()+".txt"), outcome)
		})
	}
}

// refusal is the errors of a plan on the inventory's own lab, or offline if no lab can be built from it.
func refusal(t *testing.T, hosts string) diag.Findings {
	dir, where := t.TempDir(), []string{"--offline"}
	if inv, err := inventory.Load(inventory.Options{Path: hosts}); err == nil {
		if running, err := lab.Start(t.Context(), inv, dir); err == nil {
			defer running.Close()
			where = []string{"--lab", dir}
		}
	}
	var stdout, stderr bytes.Buffer
	args := append([]string{"plan", "-i", hosts, "-o", "json", "--out", filepath.Join(dir, "plan.json")}, where...)
	code := run(t.Context(), args, nil, &stdout, &stderr)
	var document struct{ Findings diag.Findings }
	if err := json.Unmarshal(stdout.Bytes(), &document); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	errors := slices.DeleteFunc(document.Findings, func(f diag.Finding) bool { return f.Severity != diag.Error })
	if refused := len(errors) > 0; refused && code != exitRefused || !refused && code != exitDone {
		t.Fatalf("exit code %d with %d errors", code, len(errors))
	}
	return errors
}

// causes gives each check's lines, and its first message and fix.
func causes(findings diag.Findings) string {
	var checks []string
	byCheck := map[string]diag.Findings{}
	for _, f := range findings {
		if byCheck[f.Check] == nil {
			checks = append(checks, f.Check)
		}
		byCheck[f.Check] = append(byCheck[f.Check], f)
	}
	var b strings.Builder
	for _, check := range checks {
		var places []string
		for _, f := range byCheck[check] {
			if f.Line > 0 {
				places = append(places, fmt.Sprint("line ", f.Line))
			} else if f.Host != "" {
				places = append(places, f.Host)
			}
		}
		first := byCheck[check][0]
		fix, _, _ := strings.Cut(first.Fix, "\n")
		fmt.Fprintf(&b, "refused: %s %v\n  %s\n  fix: %.200s\n", check, slices.Compact(places), first.Message, fix)
	}
	return b.String()
}

func okdup(t *testing.T, args ...string) (code int, output string) {
	var both bytes.Buffer
	code = run(t.Context(), args, nil, &both, &both)
	return code, both.String()
}

func compareWithFile(t *testing.T, path, got string) {
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs (-want +got):\n%s", path, diff)
	}
}

func TestLabRunOnTheExample(t *testing.T) {
	t.Parallel()
	code, output := okdup(t, "lab", "run")
	if code != exitDone || !strings.Contains(output, "The cluster is at 3.10.") || !strings.HasSuffix(output, "It recorded no violations.\n") {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}
