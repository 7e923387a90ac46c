package yamledit

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sample(t testing.TB) string {
	content, err := os.ReadFile("testdata/master-config.yaml")
	must(t, err)
	return string(content)
}

func parse(t rapid.TB, text string) *Document {
	t.Helper()
	d, err := Parse([]byte(text))
	must(t, err)
	return d
}

func written(t rapid.TB, d *Document) string {
	t.Helper()
	out, err := d.Bytes()
	must(t, err)
	return string(out)
}

// values reads text with the YAML 1.1 library that OpenShift uses.
func values(t rapid.TB, text string) (tree any) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(text), &tree))
	return tree
}

// edited is the model of Set, and of Delete if value is nil.
func edited(tree any, path Path, value any) any {
	if len(path) == 0 {
		return value
	}
	if list, ok := tree.([]any); ok {
		i, _ := strconv.Atoi(path[0])
		list[i] = edited(list[i], path[1:], value)
		return list
	}
	fields, _ := tree.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	if fields[path[0]] = edited(fields[path[0]], path[1:], value); len(path) == 1 && value == nil {
		delete(fields, path[0])
	}
	return fields
}

func TestEditsKeepCommentsAndEveryOtherValue(t *testing.T) {
	text := sample(t)
	commentsIn := func(text string) []string {
		return slices.Sorted(slices.Values(regexp.MustCompile(`# c\d+`).FindAllString(text, -1)))
	}
	scalar := rapid.OneOf(rapid.SampledFrom([]string{"", "true", "no", "1:30", "010", "~", "a: b # d"}), rapid.StringMatching(`[ab#:'"-][a-b \n\t#:'"-]{0,8}`))
	value := rapid.OneOf(scalar.AsAny(), rapid.SliceOfN(scalar.AsAny(), 0, 2).AsAny())
	seeded.Check(t, func(t *rapid.T) {
		d, want := parse(t, text), values(t, text)
		for range rapid.IntRange(0, 4).Draw(t, "edits") {
			var paths []Path
			walk(d.root.Content[0], nil, func(path Path, node *yamlv3.Node) {
				if len(path) > 0 {
					paths = append(paths, path)
				}
				if node.Kind == yamlv3.MappingNode || node.ShortTag() == "!!null" {
					paths = append(paths, slices.Concat(path, Path{"new", "on"}[:2-len(path)%2]))
				}
			})
			path := rapid.SampledFrom(paths).Draw(t, "path")
			if d.Has(path) && d.find(path[:len(path)-1]).Kind == yamlv3.MappingNode && rapid.Bool().Draw(t, "delete") {
				d.Delete(path)
				want = edited(want, path, nil)
			} else if v := value.Draw(t, "value"); d.Set(path, v) == nil {
				want = edited(want, path, v)
			} else if !slices.Contains(path, "new") {
				t.Fatalf("cannot set %s", path)
			}
		}
		out := written(t, d)
		if diff := cmp.Diff(want, values(t, out)) + cmp.Diff(commentsIn(text), commentsIn(out)); diff != "" {
			t.Fatalf("%s\n%s", diff, out)
		}
	})
}

func TestLayoutOfAnEdit(t *testing.T) {
	d := parse(t, "z: 1 # one\nargs: # none\nold: 1\nlist:\n- a\nold: 2\n")
	must(t, d.Set(At("z"), "yes"))
	must(t, d.Set(At("args.v"), []string{"2"}))
	d.Delete(At("old"))
	d.Delete(At("list.0"))
	d.Delete(At("no.such"))
	d.Delete(nil)
	if diff := cmp.Diff("z: \"yes\" # one\n# none\nargs:\n  v:\n  - \"2\"\nlist:\n- a\n", written(t, d)); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	text := sample(t)
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	for name, saved := range map[string]string{"CRLF": crlf, "BOM": "\ufeff" + crlf, "UTF-16": utf16, "no last line end": strings.TrimSpace(text)} {
		if diff := cmp.Diff(written(t, parse(t, text)), written(t, parse(t, saved))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if got := written(t, parse(t, "---\na: 1\n---\n")); got != "a: 1\n" {
		t.Errorf("between markers: %q", got)
	}
}

func TestAnEditKeepsHowTheFileWasSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			must(t, err)
			return encoded
		}
	}
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, save := range map[string]func(string) string{
		"plain":     func(text string) string { return text },
		"CRLF":      crlf,
		"BOM":       func(text string) string { return "\ufeff" + text },
		"UTF-16 BE": utf16(unicode.BigEndian),
		"Windows":   func(text string) string { return utf16(unicode.LittleEndian)(crlf(text)) },
	} {
		d := parse(t, save("# café\na: 1\nb: |\n  x\n  y\n"))
		must(t, d.Set(At("a"), 2))
		got, err := d.AsSaved()
		if want := save("# café\na: 2\nb: |\n  x\n  y\n"); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestReading(t *testing.T) {
	d := parse(t, "a: overridden\nb: {c: null, d: [x, 1]}\na: last\n")
	var visited []string
	d.EachString(func(path Path, value string) { visited = append(visited, path.String()+"="+value) })
	got := []any{visited, d.Text(At("a")), d.Text(At("b.c")), d.Has(At("b.c")), d.Has(At("b.d.2")), d.Has(At("a.b")), d.Strings(At("b.d"))}
	if diff := cmp.Diff([]any{[]string{"b.d.0=x", "a=last"}, "last", "", true, false, false, []string{"x", "1"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "does not hold a YAML map",
		"- a":                       "does not hold a YAML map",
		"a:\n\tb: 1":                "line 2",
		"a: 1\n# caf\xe9":           "line 2: it is not UTF-8",
		"a\x00:\x00 \x001\x00":      "save the file as UTF-8",
		"a: 1\n---\nb: 2":           "line 3: a second YAML document",
		"a: &a {b: 1}\nc: {<<: *a}": "line 2: YAML readers disagree",
		"a: &a [*a]":                "line 1: the alias *a is circular",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if out, err := parse(t, "empty: !\n").Bytes(); err == nil {
		t.Errorf("an empty string was written as %q", out)
	}
	d := parse(t, "a: 1\nb: text\n")
	if err := d.Set(At("b.c"), 1); err == nil || err.Error() != "line 2: cannot set b.c, because b is not a map" || written(t, d) != "a: 1\nb: text\n" {
		t.Errorf("setting under a scalar: %v", err)
	}
}

// FuzzEdit checks that whatever is written holds the edit and all other values.
func FuzzEdit(f *testing.F) {
	for _, text := range []string{sample(f), "a: &a [1, {b: }]\nc: *a # d\n", "a: |+\n  b\n\n? c\n: !!str 1\n"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var before any
		d, err := Parse([]byte(text))
		if err != nil || d.Set(At("added"), "x") != nil {
			return
		}
		out, err := d.Bytes()
		if err != nil || yaml.UnmarshalStrict([]byte(text), &before) != nil {
			return
		}
		if diff := cmp.Diff(edited(before, At("added"), "x"), values(t, string(out))); diff != "" {
			t.Fatalf("%s\n%s", diff, out)
		}
	})
}
