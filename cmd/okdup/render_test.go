package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/testkit/corpus"
)

// runCaptured runs a command line in this process.
func runCaptured(t *testing.T, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut bytes.Buffer
	code = run(t.Context(), args, strings.NewReader(""), &out, &errOut)
	return out.String(), errOut.String(), code
}

// eachInventory runs a test on every reference inventory that has one of the answer files.
func eachInventory(t *testing.T, answers []string, test func(t *testing.T, dir string)) {
	root := corpus.Dir(t, "inventories")
	var dirs []string
	for _, answer := range answers {
		files, _ := filepath.Glob(filepath.Join(root, "*", "*", answer))
		for _, file := range files {
			dirs = append(dirs, filepath.Dir(file))
		}
	}
	if len(dirs) == 0 {
		t.Fatalf("no inventory in %s has any of %v", root, answers)
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { test(t, dir) })
	}
}

func TestRenderAsAnsibleMatchesAnsible(t *testing.T) {
	eachInventory(t, []string{"node-configs.json"}, func(t *testing.T, dir string) {
		stdout, stderr, code := runCaptured(t, "render", "--as-ansible", "-i", filepath.Join(dir, "hosts"))
		var list configMapList
		if err := yaml.UnmarshalStrict([]byte(stdout), &list); code != exitDone || err != nil {
			t.Fatalf("exit code %d, %v\n%s", code, err, stderr)
		}
		for file, answer := range map[string]string{"node-config.yaml": "node-configs.json", "volume-config.yaml": "volume-configs.json"} {
			got, want := map[string]any{}, map[string]any{}
			for _, item := range list.Items {
				var document any
				if err := yaml.Unmarshal([]byte(item.Data[file]), &document); err != nil {
					t.Fatal(err)
				} else if document != nil {
					got[item.Metadata.Name] = document
				}
			}
			if text, err := os.ReadFile(filepath.Join(dir, answer)); err == nil {
				if err := json.Unmarshal(text, &want); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-ansible +okdup):\n%s", file, diff)
			}
		}
	})
}

func TestRenderAsAnsibleFailsWhereAnsibleDoes(t *testing.T) {
	eachInventory(t, []string{"render-error.txt"}, func(t *testing.T, dir string) {
		if errors := renderErrors(t, dir, "--as-ansible"); len(errors) == 0 {
			t.Error("rendered, but the role fails")
		}
	})
}

// renderErrors lists the checks that refuse an inventory.
func renderErrors(t *testing.T, dir string, flags ...string) []string {
	t.Helper()
	stdout, stderr, code := runCaptured(t, append([]string{"render", "-o", "json", "-i", filepath.Join(dir, "hosts")}, flags...)...)
	var document struct{ Findings diag.Findings }
	if err := json.Unmarshal([]byte(stdout), &document); err != nil {
		t.Fatalf("%v\n%s", err, stderr)
	}
	var checks []string
	for _, f := range document.Findings {
		if f.Severity != diag.Error {
			continue
		}
		if checks = append(checks, f.Check); f.File == "" || f.Fix == "" {
			t.Errorf("finding without a place or a fix: %+v", f)
		}
	}
	if want := map[bool]int{true: exitRefused, false: exitDone}[len(checks) > 0]; code != want {
		t.Errorf("exit code %d with errors %v", code, checks)
	}
	slices.Sort(checks)
	return slices.Compact(checks)
}

func TestRenderRefusesWhatOpenShiftAnsibleRefuses(t *testing.T) {
	eachInventory(t, []string{"check-error.txt", "render-error.txt"}, func(t *testing.T, dir string) {
		if len(renderErrors(t, dir)) == 0 {
			t.Error("accepted")
		}
	})
}

// Refusing a healthy inventory is a fault too, so each refusal that openshift-ansible does not share is named.
func TestRenderAcceptsHealthyInventories(t *testing.T) {
	const flag, key, kind, value, edit = "node-config-flag", "node-config-key", "node-config-type", "node-config-value", "node-group-edit"
	refused := map[string][]string{
		"jinja-default":                 {key},
		"jinja-reference":               {key, kind},
		"jinja-to-json":                 {key},
		"render-comment-kept-in-value":  {value},
		"render-groups-from-group-vars": {kind},
		"tutorial-crlf":                 {value}, // oreg_url still holds the tutorial's placeholder
		"yedit-append":                  {flag, kind, value, edit},
		"yedit-dotted-keys":             {key, edit},
		"yedit-index":                   {key, value},
		"yedit-labels-edit-runs-last":   {edit},
		"yedit-missing-parents":         {key, kind},
		"yedit-non-list-kubelet-values": {flag, kind},
		"yedit-null":                    {key},
		"yedit-repeated-edits":          {key},
		"yedit-strings-read-as-yaml":    {key},
		"yedit-unknown-action":          {edit},
		"yedit-update":                  {value, edit},
		"yedit-value-type":              {key},
	}
	eachInventory(t, []string{"node-configs.json"}, func(t *testing.T, dir string) {
		if _, err := os.Stat(filepath.Join(dir, "check-error.txt")); err == nil {
			return
		}
		ours := slices.DeleteFunc(renderErrors(t, dir), func(check string) bool { return !strings.HasPrefix(check, "node-") })
		if want := refused[filepath.Base(dir)]; !slices.Equal(ours, want) {
			t.Errorf("refused by %q, want %q", ours, want)
		}
	})
}
