package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"

var parseCases = map[string]struct{ content, want string }{
	"documents":        {"# c\n---\n" + pod + "--- # c\n\n" + pod + "...\n---\n", "3 v1 Pod a; 8 v1 Pod a"},
	"directive":        {"%YAML 1.2\n---\n" + pod, "3 v1 Pod a"},
	"carriage returns": {strings.ReplaceAll(pod+"---\n"+pod, "\n", "\r"), "1 v1 Pod a; 5 v1 Pod a"},
	"joined marks":     {pod + "---\n\ufeff" + pod, "1 v1 Pod a; 5 v1 Pod a"},
	"broken middle":    {pod + "---\na: b\n\tc: d\n---\n" + pod, "1 v1 Pod a; 8 v1 Pod a; 5 error"},
	"latin-1":          {pod + "---\n# caf\xe9\na: caf\xe9\n---\n" + pod, "1 v1 Pod a; 8 v1 Pod a; 6 error"},
	"latin-1 comments": {"# caf\xe9\n" + pod + "a: b # caf\xe9\n", "2 v1 Pod a"},
	"latin-1.json":     {"{\"apiVersion\": \"v1\",\n\"kind\": \"Pod\xe9\"}", "2 error"},
	"missing marker":   {pod + pod, "4 v1 Pod a; 4 error"},
	"no object":        {"replicas: 3\nkind: blue\n---\njust text\n", ""},
	"misspelt":         {"apiversion: v1\nkind: Pod\nmetadata: {}\n", "1 warning"},
	"curly quotes":     {"apiVersion: “v1”\nkind: Pod\n", "1 error"},
	"unrendered":       {"kind: Pod\napiVersion: {{ .Version }}\n", "2 error"},
	"parameter":        {"apiVersion: v1\nkind: Template\nobjects:\n- apiVersion: ${API}\n  kind: Deployment\n", "1 v1 Template; 4 warning"},
	"merge":            {"x: &x {apiVersion: v1, kind: Job}\n<<: *x\nkind: Pod\n", "1 v1 Pod"},
	"loops":            {"&a\napiVersion: v1\nkind: List\n<<: *a\nitems: [*a]\n", "2 v1 List"},
	"typed list":       {"apiVersion: apps/v1\nkind: DeploymentList\nitems:\n- metadata: {name: a, namespace: n}\n", "1 apps/v1 DeploymentList; 4 apps/v1 Deployment n/a"},
	"nested":           {"apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Template\n  objects:\n  - {apiVersion: v1, kind: Route}\n", "1 v1 List; 4 v1 Template; 7 v1 Route"},
	"misspelt holders": {"apiVersion: v1\nkind: list\nitems:\n- {apiVersion: v1, kind: template, objects: [{apiVersion: v1, kind: Route}]}\n", "1 v1 list; 4 v1 template; 4 v1 Route"},
	"items as a map":   {"apiVersion: v1\nkind: List\nitems:\n  kind: Pod\n", "1 v1 List; 4 error"},
	"JSON stream":      {"{\"kind\":\"Pod\",\"x\":\"\\ud83d\\ude00\",\n\t\"apiVersion\":\"v1\"}\n[{\"apiVersion\":\"apps\\/v1\",\"kind\":\"Job\"}]", "2 v1 Pod; 3 apps/v1 Job"},
	"flow YAML":        {"{apiVersion: v1, kind: Pod}", "1 v1 Pod"},
	"broken.json":      {"{\n\"a\": 1,\n}\n", "3 error"},
	"cut.json":         {"{\n\"a\": 1,\n", "2 error"},
}

func summary(f File) string {
	var parts []string
	for _, o := range f.Objects {
		parts = append(parts, fmt.Sprintf("%d %s %s", o.Line, o.APIVersion, o))
	}
	for _, finding := range f.Findings {
		parts = append(parts, fmt.Sprintf("%d %s", finding.Line, finding.Severity))
	}
	return strings.Join(parts, "; ")
}

func TestParse(t *testing.T) {
	for name, c := range parseCases {
		if f := Parse(name, []byte(c.content)); summary(f) != c.want {
			t.Errorf("%s: got %q, want %q\n%v", name, summary(f), c.want, f.Findings)
		}
	}
}

func TestAFixNamesTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"```yaml\n" + pod: "Markdown", "a:\n\tb: c\n": "never with tabs", "{{- if .On }}\n" + pod: "render the template", "a:\u00a0b\nc: d\n": "no-break",
	} {
		if f := Parse("f", []byte(content)); len(f.Findings) != 1 || !strings.Contains(f.Findings[0].Fix, want) {
			t.Errorf("%q: got %+v, want %q", content, f.Findings, want)
		}
	}
}

func TestAFaultQuotesNoValue(t *testing.T) {
	if f := Parse("f", []byte("password: *hunter2\n")); len(f.Findings) != 1 || strings.Contains(f.Findings.Error(), "hunter2") {
		t.Error(f.Findings)
	}
}

func TestReadTakesEachFileOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"d/a.YML", "d/notes.txt", "d/.git/b.yaml", "d/.openshift/c.yaml", "named"} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pod), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"d/loop": ".", "d/z.yaml": "gone"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for f := range Read([]string{"d", "d/a.YML", "named", "-", "-", "absent"}, strings.NewReader("\ufeff"+pod)) {
		got = append(got, f.Name+": "+summary(f))
	}
	want := []string{"d/.openshift/c.yaml: 1 v1 Pod a", "d/a.YML: 1 v1 Pod a", "d/z.yaml: 0 error", "named: 1 v1 Pod a", "(stdin): 1 v1 Pod a", "absent: 0 error"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestJSONDecodesToWhatWasWritten(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := map[string]any{"text": rapid.String().Draw(t, "text"), "list": []any{rapid.Int().Draw(t, "n"), true, nil, "true", 1.5}}
		content, err := json.MarshalIndent(want, "", rapid.SampledFrom([]string{"", "\t", "  "}).Draw(t, "indent"))
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]any
		if err := Parse("f", content).Documents[0].Decode(&got); err != nil || !cmp.Equal(want, got) {
			t.Fatal(err, cmp.Diff(want, got))
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, c := range parseCases {
		f.Add(c.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		file := Parse("f", []byte(content))
		for _, o := range file.Objects {
			if o.Line < 1 || o.Kind == "" || o.APIVersion == "" {
				t.Errorf("incomplete: %+v", o)
			}
		}
		for _, finding := range file.Findings {
			if finding.Line < 1 || finding.Fix == "" {
				t.Errorf("incomplete: %+v", finding)
			}
		}
	})
}
