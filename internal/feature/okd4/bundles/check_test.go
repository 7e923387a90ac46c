package bundles

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/feature/okd4/release"
	"github.com/okdup/okdup/internal/testkit/corpus"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

// outline gives the findings as "severity check bundle", and each channel as "name: version>update ...".
// A version is in brackets if the catalog lacks it, and is followed by * if it is the head and ! if it is stranded.
func outline(t *testing.T, dir string, minor int) (findings, channels []string) {
	t.Helper()
	report, err := Check(t.Context(), dir, release.Four(minor))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range report.Findings.Sorted() {
		folder, _, _ := strings.Cut(strings.TrimPrefix(f.File, dir+"/"), "/")
		findings = append(findings, fmt.Sprint(f.Severity, " ", f.Check, " ", folder))
	}
	for _, p := range report.Packages {
		for _, channel := range p.Channels {
			line := channel.Name + ":"
			for _, v := range channel.Versions {
				word := v.Version
				if !v.InCatalog {
					word = "[" + word + "]"
				}
				if _, next, found := strings.Cut(v.UpdatesTo, ".v"); found {
					word += ">" + next
				}
				line += " " + word + map[bool]string{true: "*"}[v.Name == channel.Head] + map[bool]string{true: "!"}[v.Stranded]
			}
			channels = append(channels, line)
		}
	}
	return findings, channels
}

func TestPublishedPackages(t *testing.T) {
	const hawtioOne = ": 1.0.0>1.1.0 1.0.1>1.1.0 1.1.0*"
	const snapshots = " 2.0.0>3.3.0 3.3.0>3.4.0 3.4.0>3.5.0 3.5.0*"
	for _, c := range []struct {
		name               string
		minor              int
		findings, channels []string
	}{
		{"cockroachdb", 8,
			[]string{"warning bundle-replaces 2.1.1", "info bundle-skip-range 6.0.0"},
			[]string{"stable: 2.1.1>2.1.11 2.1.11*", "stable-3.x: 3.0.7*", "stable-5.x: 5.0.3>5.0.4 5.0.4*", "stable-v6.x: 6.0.0*"}},
		{"cockroachdb", 9,
			[]string{"error bundle-stranded 2.1.1", "error bundle-stranded 2.1.11", "error bundle-stranded 3.0.7", "info bundle-skip-range 6.0.0"},
			[]string{"stable: [2.1.1]! [2.1.11]!", "stable-3.x: [3.0.7]!", "stable-5.x: 5.0.3>5.0.4 5.0.4*", "stable-v6.x: 6.0.0*"}},
		{"hawtio-operator", 8,
			[]string{"warning bundle-replaces 0.2.0"},
			[]string{"alpha: 0.2.0>0.3.0 0.3.0>0.4.0 0.4.0>0.5.0 0.5.0*", "latest: [1.0.0] [1.0.1] [1.1.0]", "stable-v1: [1.0.0] [1.0.1] [1.1.0]"}},
		{"hawtio-operator", 11,
			[]string{"warning bundle-stranded 0.2.0", "warning bundle-replaces 0.4.0", "info bundle-replaces 1.0.0"},
			[]string{"alpha: [0.2.0]! [0.3.0]>0.4.0 0.4.0>0.5.0 0.5.0*", "latest" + hawtioOne, "stable-v1" + hawtioOne}},
		{"snapscheduler", 8, nil, []string{"candidate:" + snapshots, "stable: 1.1.1>2.0.0" + snapshots}},
		{"snapscheduler", 9, []string{"warning bundle-stranded 1.1.1"}, []string{"candidate:" + snapshots, "stable: [1.1.1]!" + snapshots}},
	} {
		findings, channels := outline(t, corpus.Dir(t, "okd4", "operators", c.name), c.minor)
		if diff := cmp.Diff([][]string{c.findings, c.channels}, [][]string{findings, channels}); diff != "" {
			t.Errorf("%s on 4.%d: %s", c.name, c.minor, diff)
		}
	}
}

// made is a bundle whose fields are pieces of YAML.
type made struct{ annotations, csvAnnotations, spec, object string }

func write(t *testing.T, ci string, bundles []made) string {
	t.Helper()
	dir, files := t.TempDir(), map[string]string{"ci.yaml": ci}
	for i, b := range bundles {
		files[fmt.Sprintf("v%d/metadata/annotations.yaml", i+1)] = fmt.Sprintf("annotations:\n  %[1]spackage.v1: p\n  %[1]schannels.v1: c\n  %s\n", bundleKeys, b.annotations)
		files[fmt.Sprintf("v%d/manifests/all.yaml", i+1)] = fmt.Sprintf("apiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\n"+
			"metadata: {name: p.v%[1]d, annotations: {%s}}\nspec: {version: %[1]d.0.0, %[3]s}\n---\n%s", i+1, b.csvAnnotations, b.spec, b.object)
	}
	for path, content := range files {
		if content == "" {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFindingsOn412(t *testing.T) {
	const cronJob, flowSchema = "{apiVersion: batch/v1beta1, kind: CronJob}", "{apiVersion: flowcontrol.apiserver.k8s.io/v1beta3, kind: FlowSchema}"
	in := func(catalogs string) string { return rangeKey + ": " + catalogs }
	upTo := func(minor int) string { return maximumProperty(release.Four(minor)) }
	for name, c := range map[string]struct {
		ci      string
		bundles []made
		want    string
	}{
		"a bare 4.10":              {"", []made{{annotations: in("4.10"), csvAnnotations: `olm.properties: '[{"type": "olm.maxOpenShiftVersion", "value": 4.20}]'`}}, ""},
		"curly quotes":             {"", []made{{annotations: in("“v4.8”")}}, "error bundle-range v1"},
		"no guard":                 {"", []made{{object: cronJob}}, "error bundle-maximum v1, error bundle-apis v1"},
		"maximum at the removal":   {"", []made{{annotations: in("v4.8-v4.12"), csvAnnotations: upTo(12), object: cronJob}}, "error bundle-maximum v1, error bundle-apis v1"},
		"a later removal":          {"", []made{{object: flowSchema}}, "warning bundle-maximum v1, warning bundle-apis v1"},
		"guarded":                  {"", []made{{annotations: in("v4.8-v4.18"), csvAnnotations: upTo(18), object: flowSchema}}, ""},
		"a described resource":     {"", []made{{spec: "customresourcedefinitions: {owned: [{resources: [{kind: Ingress, version: v1beta1}, {kind: Route, version: v1}]}]}"}}, "warning bundle-apis v1"},
		"maximum outside":          {"", []made{{annotations: in("=v4.12"), csvAnnotations: upTo(13)}}, "error bundle-maximum v1"},
		"maximum misplaced":        {"", []made{{csvAnnotations: maximumKey + ": '4.12'"}}, "warning bundle-maximum v1"},
		"newer Kubernetes":         {"", []made{{spec: "minKubeVersion: 1.26.0"}}, "error bundle-kubernetes v1"},
		"the same Kubernetes":      {"", []made{{spec: "minKubeVersion: 1.25.3"}}, ""},
		"a pair with a skipRange":  {"", []made{{annotations: in("=v4.11")}, {annotations: in("=v4.12"), csvAnnotations: "olm.skipRange: <2.0.0"}}, "info bundle-skip-range v2"},
		"a pair in deadlock":       {"", []made{{annotations: in("=v4.11"), csvAnnotations: upTo(11)}, {annotations: in("=v4.12"), spec: "skips: [p.v1]"}}, "error bundle-blocks-update v1"},
		"the newest has left":      {"", []made{{}, {annotations: in("=v4.11"), spec: "replaces: p.v1"}}, "error bundle-stranded v2"},
		"skipRange makes no head":  {"", []made{{}, {csvAnnotations: "olm.skipRange: <2.0.0"}}, "error bundle-heads v2, warning bundle-skip-range v2"},
		"off the chain":            {"", []made{{}, {spec: "replaces: p.v1"}, {spec: "skips: [p.v2]"}, {spec: "replaces: p.v3", csvAnnotations: "olm.skipRange: <4.0.0"}}, "error bundle-graph v1"},
		"a cycle":                  {"", []made{{spec: "replaces: p.v2"}, {spec: "replaces: p.v1"}}, "error bundle-graph v1"},
		"skips as text":            {"", []made{{spec: "skips: p.v0"}}, "error bundle v1"},
		"a bad skipRange":          {"", []made{{csvAnnotations: "olm.skipRange: '<1.0.0 || || >2.0.0'"}}, "error bundle-skip-range v1"},
		"two CSVs":                 {"", []made{{object: "{apiVersion: a/v1, kind: ClusterServiceVersion}"}}, "error bundle v1"},
		"no default channel":       {"", []made{{annotations: bundleKeys + "channel.default.v1: gone"}}, "error bundle-channel v1"},
		"only for later":           {"", []made{{annotations: in("v4.13")}}, "warning bundle-channel v1"},
		"semver-mode by default":   {"reviewers: []", []made{{}, {}}, ""},
		"a file-based catalog":     {"fbc: {enabled: true}", []made{{}, {}}, "warning bundle-graph ci.yaml"},
		"an unknown mode of graph": {"updateGraph: other", []made{{}}, "error bundle-graph ci.yaml"},
	} {
		if findings, _ := outline(t, write(t, c.ci, c.bundles), 12); strings.Join(findings, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, findings, c.want)
		}
	}
}

func TestTheMendsTogetherStrandNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var all, published []*bundle
		for i, n := 0, rapid.IntRange(2, 8).Draw(t, "bundles"); i < n; i++ {
			b := &bundle{name: fmt.Sprint("v", i), version: semver.Version{Major: uint64(i)}}
			older := rapid.Map(rapid.IntRange(-1, i-1), func(j int) string { return fmt.Sprint("v", j) })
			if b.skips = rapid.SliceOfN(older, 0, 2).Draw(t, "skips"); rapid.Bool().Draw(t, "replacing") {
				b.replaces = older.Draw(t, "replaces")
			}
			if all = append(all, b); i == n-1 || rapid.IntRange(0, 3).Draw(t, "published") > 0 {
				published = append(published, b)
			}
		}
		g := newGraph(published, replacesMode)
		stranded := slices.DeleteFunc(slices.Clone(all), func(b *bundle) bool { return !g.strands(b) })
		mends := g.mends(stranded, replacesMode)
		for _, b := range stranded {
			if mend := mends[b.name]; mend == nil {
				t.Fatalf("%s has no mend", b.name)
			} else if to := g.byName[mend.To]; mend.Type == edgeReplaces {
				to.replaces = mend.From
			} else {
				to.skips = append(to.skips, mend.From)
			}
		}
		mended := newGraph(g.entries, replacesMode)
		if i := slices.IndexFunc(all, mended.strands); i >= 0 {
			t.Fatalf("%s is still stranded", all[i].name)
		}
	})
}

func TestNextIsTheEdgeNearestTheHead(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		const count = 8
		name := rapid.Map(rapid.IntRange(0, count), func(i int) string { return fmt.Sprint("v", i) })
		var all []*bundle
		for i := range count {
			b := &bundle{name: fmt.Sprint("v", i), version: semver.Version{Major: uint64(i)}, replaces: fmt.Sprint("v", i-1)}
			b.skips = rapid.SliceOfN(name, 0, 1).Draw(t, "skips")
			switch rapid.IntRange(0, 3).Draw(t, "edge") {
			case 0:
				b.replaces = name.Draw(t, "replaces")
			case 1:
				b.skipRange = semver.MustParseRange(fmt.Sprintf(">=%d.0.0", rapid.IntRange(0, count).Draw(t, "from")))
			}
			all = append(all, b)
		}
		g := newGraph(all, replacesMode)
		for _, installed := range all {
			var want *bundle
			for _, b := range g.chain {
				if b.name == installed.name {
					break
				}
				if want == nil && !g.skipped[b.name] && b.edge(installed) != "" {
					want = b
				}
			}
			if got := g.next(installed); got != want {
				t.Fatalf("%s: got %v, want %v", installed.name, got, want)
			}
		}
	})
}

var spans = map[string]string{
	"v4.8": "v4.8", "v4.6-v4.8": "v4.6-v4.8", "=v4.11": "=v4.11", "4.10": "v4.10", "4.10-4.17": "v4.10-v4.17", "v4.6,v4.5": "v4.5", "v4.9-v5.0": "v4.9-v4.23",
	"": "", "=v4.6-v4.8": "", "v4.8.1": "", "v4.6,v4.7": "", "v4.10-v4.9": "", "v4.6-": "",
}

func TestParseSpan(t *testing.T) {
	for text, want := range spans {
		if got, err := parseSpan(text); (err == nil) != (want != "") || err == nil && got.String() != want {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestParseMaximum(t *testing.T) {
	const again = `"4.8"}, {"type": "olm.maxOpenShiftVersion", "value": "4.8"`
	for value, want := range map[string]string{`"4.8"`: "4.8", `4.10`: "4.10", `"4.8.0"`: "4.8", `"5.0"`: "4.23", `"4.8.1"`: "", `""`: "", `null`: "", `'4.8'`: "", again: ""} {
		if got, err := parseMaximum(`[{"type": "olm.maxOpenShiftVersion", "value": ` + value + `}]`); got.String() != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %v, %v; want %q", value, got, err, want)
		}
	}
}

func FuzzAnnotations(f *testing.F) {
	for text := range spans {
		f.Add(text)
	}
	f.Add(`[{"type": "olm.maxOpenShiftVersion", "value": "4.8"}]`)
	f.Add(">=1.0.0 <1.0.3 || 2.x || !3.0.0-a")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSpan(text); err == nil && s.from >= release.First {
			if again, err := parseSpan(s.String()); err != nil || again != s {
				t.Errorf("%q is written as %q, which reads as %v, %v", text, s, again, err)
			}
		}
		if maximum, err := parseMaximum(text); err != nil && maximum != 0 {
			t.Errorf("%q gives both %v and %v", text, maximum, err)
		}
		if holds, err := parseSkipRange(text); err == nil {
			holds(semver.Version{Major: 9}) // must not panic
		}
	})
}
