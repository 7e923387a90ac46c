package main

import (
	"bytes"
	stdcmp "cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/testkit/corpus"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/inventory"
)

// liftPins is the fix that a version pin's finding gives.
var liftPins = []string{
	"-e", "openshift_release=3.10", "-e", "openshift_version=3.10", "-e", "openshift_image_tag=v3.10", "-e", "openshift_pkg_version=-3.10*",
}

var allReal = flag.Bool("all-real", false, "upgrade every public inventory in the lab, and not just a sample")

// realSample is small clusters: a pure 3.9 inventory, one with groups and 3.9's variables, and one for 3.10.
var realSample = []string{"single-node-3-9", "kubelet-args-3-10", "all-in-one-3-10"}

// fillIn does what the authors' own scripts do before they run Ansible.
var fillIn = strings.NewReplacer("$GUID", "a1b2", "<GUID_TO_BE_REPLACED>", "a1b2", "%%LAB_DOMAIN%%", "lab.test")

var groupName = regexp.MustCompile(`(?m)^[\w.-]+`)

// TestRealInventories holds each public inventory to its story in testdata/real: what refuses it, what
// mends it, and whether it passes in the end. One that passes upgrades in the lab, and loses nothing.
func TestRealInventories(t *testing.T) {
	t.Parallel()
	dir := corpus.Dir(t, "inventories", "real")
	cases, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range cases {
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join(dir, entry.Name(), "hosts"))
			if err != nil {
				t.Fatal(err)
			}
			r := &realCase{T: t, dir: t.TempDir()}
			r.installed = r.save("hosts", string(text))
			passes := r.mend(string(text))
			compareWithFile(t, filepath.Join("testdata", "real", entry.Name()+".txt"), r.story.String())
			if passes && !testing.Short() && (*allReal || slices.Contains(realSample, entry.Name())) {
				r.upgrade()
			}
		})
	}
}

type realCase struct {
	*testing.T
	dir   string
	story strings.Builder
	// installed is the inventory that the cluster is built from, and suggested what 'groups suggest --offline' makes of it, if anything.
	installed, suggested string
	lift                 []string
}

func (r *realCase) save(name, text string) string {
	path := filepath.Join(r.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
	return path
}

// mend takes an operator's steps, offline, and reports whether the inventory then passes.
func (r *realCase) mend(text string) bool {
	refused := r.refusal(r.installed, "--offline")
	then := func(step, hosts string) {
		r.story.WriteString(causes(refused) + "then: " + step + "\n")
		refused = r.refusal(hosts, "--offline")
	}
	if slices.ContainsFunc(refused, func(f diag.Finding) bool { return f.Check == "placeholder" }) {
		then("the placeholders are filled in", r.save("hosts", fillIn.Replace(text)))
	}
	if code, result, groups := r.suggest(r.installed, "--offline"); code == exitPending {
		r.suggested = r.save("hosts.offline", result)
		summary, _, _ := strings.Cut(groups, "\n\n")
		then("groups suggest gives "+strings.Join(groupName.FindAllString(summary, -1), ", "), r.suggested)
		if code, again, _ := r.suggest(r.suggested, "--offline"); code != exitDone || again != result {
			r.Errorf("a second suggest ended with %d:\n%s", code, cmp.Diff(result, again))
		}
	}
	if len(refused) > 0 && !slices.ContainsFunc(refused, func(f diag.Finding) bool { return f.Check != "version-pin" }) {
		r.lift = liftPins
		then("the pins are lifted", stdcmp.Or(r.suggested, r.installed))
	}
	if r.story.WriteString(causes(refused)); len(refused) == 0 {
		r.story.WriteString("passes\n")
	}
	return len(refused) == 0
}

func (r *realCase) suggest(hosts string, where ...string) (code int, result, said string) {
	var stdout, stderr bytes.Buffer
	code = run(r.Context(), append([]string{"groups", "suggest", "-i", hosts, "--detailed-exitcode"}, where...), nil, &stdout, &stderr)
	return code, stdout.String(), stderr.String()
}

// refusal is the errors of a plan.
func (r *realCase) refusal(hosts string, where ...string) diag.Findings {
	var stdout, stderr bytes.Buffer
	args := slices.Concat([]string{"plan", "-i", hosts, "-o", "json", "--out", filepath.Join(r.dir, "plan.json")}, where, r.lift)
	code := run(rehearsing(r.Context(), r.dir), args, nil, &stdout, &stderr)
	var document struct{ Findings diag.Findings }
	if err := json.Unmarshal(stdout.Bytes(), &document); err != nil {
		r.Fatalf("%v\n%s", err, &stderr)
	}
	errors := slices.DeleteFunc(document.Findings, func(f diag.Finding) bool { return f.Severity != diag.Error })
	if refused := len(errors) > 0; refused && code != exitRefused || !refused && code != exitDone {
		r.Fatalf("exit code %d with %d errors", code, len(errors))
	}
	return errors
}

func (r *realCase) upgrade() {
	inv, err := inventory.Load(inventory.Options{Paths: []string{r.installed}})
	if err != nil {
		r.Fatal(err)
	}
	dir := filepath.Join(r.dir, "lab")
	running, err := lab.Start(r.Context(), inv, dir)
	if err != nil {
		r.Fatal(err)
	}
	defer running.Close()
	plans := func(hosts string) {
		if refused := r.refusal(hosts, "--lab", dir); len(refused) > 0 {
			r.Fatalf("in the lab, %s is %s", filepath.Base(hosts), causes(refused))
		}
	}
	plans(stdcmp.Or(r.suggested, r.installed))
	if r.suggested != "" {
		code, result, said := r.suggest(r.installed, "--lab", dir)
		if code != exitPending {
			r.Fatalf("suggest ended with %d:\n%s", code, said)
		}
		plans(r.save("hosts.live", result))
	}
	before := r.nodeSettings(running, inv)
	var output bytes.Buffer
	if code := run(rehearsing(r.Context(), r.dir), []string{"apply", filepath.Join(r.dir, "plan.json"), "--yes", "--lab", dir, "--backup-dir", filepath.Join(r.dir, "backups")}, nil, &output, &output); code != exitDone {
		r.Fatalf("apply ended with %d:\n%s", code, &output)
	}
	after := r.nodeSettings(running, inv)
	if lost := slices.DeleteFunc(before, func(setting string) bool { return slices.Contains(after, setting) }); len(lost) > 0 || len(running.Violations()) > 0 {
		r.Errorf("lost: %q\nviolations: %v", lost, running.Violations())
	}
}

// nodeSettings reads what the hosts' own files say, without the help of the code under test.
func (r *realCase) nodeSettings(running *lab.Lab, inv *inventory.Inventory) (settings []string) {
	for _, h := range inv.Hosts("nodes") {
		text, _ := running.Exec(h.Name, "cat /etc/origin/node/node-config.yaml")
		var config struct {
			KubeletArguments                   map[string][]string
			NetworkConfig                      map[string]any
			DNSDomain, NodeIP, VolumeDirectory string
		}
		if err := yaml.Unmarshal([]byte(text), &config); err != nil || config.VolumeDirectory == "" {
			r.Fatalf("%s: %v in:\n%s", h.Name, err, text)
		}
		settings = append(settings, fmt.Sprintln(h.Name, config.NetworkConfig, config.DNSDomain, config.NodeIP, config.VolumeDirectory))
		// Only a container needs its own folder for these.
		delete(config.KubeletArguments, "volume-plugin-dir")
		for flag, values := range config.KubeletArguments {
			for part := range strings.FieldsFuncSeq(strings.Join(values, ","), func(c rune) bool { return c == ',' }) {
				settings = append(settings, fmt.Sprintln(h.Name, flag, part))
			}
		}
	}
	return settings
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
	depth.NeedsLab(t)
	code, output := okdup(t, "lab", "run")
	if code != exitDone || !strings.Contains(output, "The cluster is at 3.10.") || !strings.HasSuffix(output, "It recorded no violations.\n") {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}
