package examples

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/testkit/seeded"
	"github.com/okdup/okdup/internal/textfile"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(name string) string { return `{"kind": "Template", "metadata": {"name": "` + name + `"}}` }

func folder(t *testing.T, under string, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		file := filepath.Join(dir, under, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(t, os.WriteFile(file, []byte(content), 0o600))
	}
	return dir
}

func TestLoad(t *testing.T) {
	for _, under := range []string{"", inCheckout} {
		set, findings := Load(folder(t, under, map[string]string{
			"db/one.json":   named("b"),
			"db/LIST.JSON":  `{"kind": "List", "items": [{"kind": "ImageStream"}, ` + named("a") + `]}`,
			"db/._one.json": "\x00",
			"db/README.md":  "Templates",
			"web/two.yml":   "---\n" + named("c") + "\n---\n" + named("d") + "\n---\n",
			"web/same.yaml": "# caf\xe9\r\nkind: Template\r\nmetadata: {name: b}\r\nmessage: later\r\n",
			"other/x.json":  named("unasked"),
		}), []string{"db", "web", "absent"})
		var got []string
		for _, template := range set.Templates {
			got = append(got, template.Name+string(template.fields["message"]))
		}
		if diff := cmp.Diff([]string{"a", `b"later"`, "c", "d"}, got); diff != "" || findings != nil || !set.Asked {
			t.Errorf("under %q: %v %s", under, findings, diff)
		}
	}
}

func TestObjectKeepsTheContentAndDropsAnotherClustersIdentity(t *testing.T) {
	templates, err := parse(`
apiVersion: v1
kind: Template
metadata: {name: db, namespace: old, uid: u, resourceVersion: "1", annotations: {tags: sql}}
objects: [{size: 9007199254740993, mode: 0644, tty: yes, day: 2018-08-01}]`)
	must(t, err)
	got, err := json.Marshal(templates[0].Object("openshift", "7"))
	must(t, err)
	want := `{"apiVersion":"template.openshift.io/v1","kind":"Template","metadata":{"name":"db","namespace":"openshift","resourceVersion":"7",` +
		`"annotations":{"okdup/example-digest":"` + templates[0].Digest + `","tags":"sql"}},"objects":[{"day":"2018-08-01","mode":420,"size":9007199254740993,"tty":true}]}`
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestBadFilesAreEachReported(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"kind\": \"Template\",\n}":                   "line 3: invalid character",
		"{\n\"kind\": ":                                   "line 2: unexpected EOF",
		"kind: Template\nmetadata:\n\tname: a":            "line 3",
		"kind: Template\nmessage: caf\xe9":                "line 2: it is not UTF-8",
		named("b") + "\n---\na: b\n\tc: d":                "document 2: yaml: line 2",
		"kind: Template":                                  `metadata.name is ""`,
		named("My App"):                                   `metadata.name is "My App"`,
		"kind: Template\nmetadata: {labels: {tier: 1.0}}": "must be strings",
		"kind: template\nobjects: []":                     `its kind is "template"`,
		"404: Not Found":                                  "not an object with a kind",
	} {
		set, findings := Load(folder(t, "db", map[string]string{"bad.json": content, "good.json": named("a")}), []string{"db"})
		if len(set.Templates) != 1 || len(findings) != 1 || filepath.Base(findings[0].File) != "bad.json" || !strings.Contains(findings[0].Message, want) {
			t.Errorf("%q: got %v, want %q", content, findings, want)
		}
	}
	for dir, want := range map[string]string{t.TempDir(): "holds no example templates", filepath.Join(t.TempDir(), "typo"): "no such file"} {
		if _, findings := Load(dir, []string{"db"}); len(findings) != 1 || !strings.Contains(findings[0].Message, want) {
			t.Errorf("got %v, want %q", findings, want)
		}
	}
}

func TestDigestFollowsContentAndNotSpelling(t *testing.T) {
	encodings := rapid.SampledFrom([]encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)})
	seeded.Check(t, func(t *rapid.T) {
		message := rapid.StringMatching(`[a-b0-1 \n#:"'<é${}]{0,12}`).Draw(t, "message")
		digest := func(text []byte, err error) string {
			must(t, err)
			decoded, err := textfile.ReadFrom(bytes.NewReader(text), largestFile)
			must(t, err)
			templates, err := parse(decoded)
			must(t, err)
			return templates[0].Digest
		}
		object := map[string]any{"kind": "Template", "metadata": map[string]string{"name": "a"}, "message": message}
		want := digest(json.Marshal(object))
		text, err := json.MarshalIndent(object, "", "\t")
		if rapid.Bool().Draw(t, "YAML") {
			text, err = yaml.Marshal(object)
		}
		must(t, err)
		saved := strings.ReplaceAll(string(text), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		if digest(encodings.Draw(t, "encoding").NewEncoder().Bytes([]byte(saved))) != want {
			t.Fatalf("%q has another digest", saved)
		}
		if object["message"] = message + "!"; digest(json.Marshal(object)) == want {
			t.Fatal("the digest missed a change")
		}
	})
}

// FuzzParse checks that whatever is loaded can be sent, under its own name.
func FuzzParse(f *testing.F) {
	for _, content := range []string{named("a"), "kind: List\nitems:\n- &a " + named("a") + "\n- *a\n---\n"} {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		templates, _ := parse(string(content))
		for _, template := range templates {
			sent, err := json.Marshal(template.Object("openshift", ""))
			must(t, err)
			if again, err := parse(string(sent)); err != nil || len(again) != 1 || again[0].Name != template.Name {
				t.Fatalf("%s reads as %v, %v", sent, again, err)
			}
		}
	})
}
