package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

func editorOf(dir, text string) (*Editor, error) {
	path := filepath.Join(dir, "hosts")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return nil, err
	}
	inv, err := Load(Options{Paths: []string{path}})
	if err != nil {
		return nil, err
	}
	return inv.Edit(), nil
}

func TestEditorChangesOnlyWhatItMust(t *testing.T) {
	give := func(pairs string) func(*Editor) {
		values := map[string]string{}
		for pair := range strings.FieldsSeq(pairs) {
			host, value, _ := strings.Cut(pair, "=")
			values[host] = value
		}
		return func(e *Editor) { e.SetOnHosts("g", values, "old") }
	}
	set := func(literal string) func(*Editor) {
		value, _ := pyvalue.ParseLiteral(literal)
		return func(e *Editor) { e.Set(e.Result().Host("n1"), "g", value) }
	}
	remove, rename := func(e *Editor) { e.Remove("old") }, func(e *Editor) { e.Rename("old", "g") }
	for _, c := range []struct {
		name, text string
		edit       func(*Editor)
		want       string
		byHand     int
	}{
		{"steps and ports", "n[1:7:2]:22 a=1\n", give("n1=x n3=x n5=y n7=y"), "n[1:3:2]:22 a=1 g=x\nn[5:7:2]:22 a=1 g=y\n", 0},
		{"two ranges", "[a:b][08:10]n\n", give("a08n=x a09n=x a10n=x b08n=x b09n=y b10n=y"), "a[08:10]n g=x\nb08n g=x\nb[09:10]n g=y\n", 0},
		{"a line that needs no splitting", "[nodes]\nn[1:2]\n[a]\nn1\n[b]\nn2\n", give("n1=x n2=y"), "[nodes]\nn[1:2]\n[a]\nn1 g=x\n[b]\nn2 g=y\n", 0},
		{"a value that the group gives", "[a]\nn[1:2]\n[a:vars]\ng=x\n", give("n1=x n2=x"), "[a]\nn[1:2]\n[a:vars]\ng=x\n", 0},
		{"text that looks like a number", "n1#note\n", give("n1=3.10"), "n1 g=\"'3.10'\" #note\n", 0},
		{"CRLF, no last line end, a mark", "\ufeff# caf\xe9\r\nn[1:2]", give("n1=x n2=y"), "# caf\xe9\r\nn1 g=x\r\nn2 g=y", 0},
		{"UTF-16", "\xff\xfen\x001\x00\r\x00\n\x00", give("n1=x"), "n1 g=x\r\n", 0},
		{"a new section", "n1\n", set("[1]"), "n1\n\n[all:vars]\ng=[1]\n", 0},
		{"hidden assignments", "n1 old=1\n[all:vars]\nold=2\nold=3 # why\n#old=4\n", remove, "n1\n[all:vars]\n# why\n#old=4\n", 0},
		{"a variable in use", "n1 old=1 a={{old}}\n", remove, "n1 old_old=1 a={{old_old}}\n", 0},
		{"both names", "n1 old=a g=a\nn2 old=a g=b\nn3 old=a g={{old}}\n", rename, "n1 g=a\nn2 g=b #old=a\nn3 g=a\n", 0},
		{"a form feed that Python ends a line at", "n1\fn2 old=1\n", give("n1=x"), "n1\fn2 old=1\n", 1},

		{"items keep their text", "all:\n hosts:\n  n1:\n vars:\n  g:\n  # first\n  - {a: 1}  # one\n  # second\n  - a: 2\n", set("[{'a': 1}, {'a': 3}, 'yes']"),
			"all:\n hosts:\n  n1:\n vars:\n  g:\n  # first\n  - {a: 1}  # one\n  # second\n  - a: 3\n  - 'yes'\n", 0},
		{"comments inside what goes", "all:\n hosts:\n  n1:\n vars:\n  old: # one\n   # two\n   a: 'x #y' # three\n   b:\n   - 1\t# four\n   c: |\n    p #q\n", remove,
			"all:\n hosts:\n  n1:\n vars:\n  # one\n  # two\n  # three\n  # four\n", 0},
		{"comments inside an item that changes", "all:\n hosts:\n  n1:\n vars:\n  g:\n  - a: 1 # one\n    b: 2 # two\n", set("[{'a': 1}]"),
			"all:\n hosts:\n  n1:\n vars:\n  g:\n  # one\n  # two\n  - a: 1\n", 0},
		{"comments inside a list in brackets", "all:\n hosts:\n  n1:\n vars:\n  g: [ # one\n   # two\n   {a: 1}, # three\n   b # four\n  ] # five\n", set("['c']"),
			"all:\n hosts:\n  n1:\n vars:\n  # two\n  # three\n  # four\n  # five\n  g: # one\n    - c\n", 0},
		{"a value below its key", "all:\n hosts:\n  n1:\n vars:\n  g:\n   # one\n   a # two\n", set("'b'"), "all:\n hosts:\n  n1:\n vars:\n  # one\n  # two\n  g: b\n", 0},
		{"an alias", "all:\n vars:\n  v: &v\n   a: 1\n hosts:\n  n1: *v\n", give("n1=x"), "all:\n vars:\n  v: &v\n   a: 1\n hosts:\n  n1:\n    <<: *v\n    g: x\n", 0},
		{"an anchor that another host shares", "all:\n hosts:\n  n1: &v\n   a: 1\n  n2: *v\n", give("n1=x"), "all:\n hosts:\n  n1: &v\n   a: 1\n  n2: *v\n", 1},
		{"an anchor that would go", "all:\n hosts:\n  n1:\n   old: &v 1\n   a: *v\n", remove, "all:\n hosts:\n  n1:\n   old: &v 1\n   a: *v\n", 1},
		{"empty hosts", "all:\r\n hosts:\r\n  n1: {}\r\n  'n2': ~ # two\r\n", give("n1=x n2=y"), "all:\r\n hosts:\r\n  n1: {g: x}\r\n  'n2': # two\r\n    g: y\r\n", 0},
	} {
		// Each case runs again with Latin-1 in its comments.
		for _, comment := range []string{"# ", "# \xe9"} {
			text, want := strings.ReplaceAll(c.text, "# ", comment), strings.ReplaceAll(c.want, "# ", comment)
			e, err := editorOf(t.TempDir(), text)
			if err != nil {
				t.Fatalf("%s: %v", c.name, err)
			}
			c.edit(e)
			if got, _ := e.Text(); got != want || len(e.ByHand()) != c.byHand {
				t.Errorf("%s: got %q, want %q; by hand: %+v", c.name, got, want, e.ByHand())
			}
		}
	}
}

func TestEditorTakesTheSoundFilesAmongUnsoundOnes(t *testing.T) {
	files := []string{"hosts", "n[0:6]\n"}
	for n := range 7 {
		text := "old: 1\na: 1\n"
		if n == 2 || n == 6 {
			text = "old: &v 1\na: *v\n"
		}
		files = append(files, fmt.Sprint("host_vars/n", n), text)
	}
	e := loadPath(t, write(t, files...)).Edit()
	e.Remove("old")
	var edited []string
	for _, file := range e.Files() {
		edited = append(edited, filepath.Base(file.Path))
	}
	if !slices.Equal(edited, []string{"n0", "n1", "n3", "n4", "n5"}) || len(e.ByHand()) != 2 {
		t.Errorf("edited %q; by hand: %+v", edited, e.ByHand())
	}
}

func TestAGroupsVariableDiffersOnlyForHostsThatTakeIt(t *testing.T) {
	for _, c := range []struct {
		before, after string
		same          bool
	}{
		{"n1 a=0\nn2 a=0\n[all:vars]\na=1", "n1 a=0\nn2 a=0\n[all:vars]\na=2", true},
		{"n1 a=0\nn2\n[all:vars]\na=1", "n1 a=0\nn2\n[all:vars]\na=2", false},
		{"n1\nn2 a=1\n[all:vars]\na=1", "n1\nn2\n[all:vars]\na=1", true},
		{"n1\nn2 a=0\n[all:vars]\na=1", "n1\nn2\n[all:vars]\na=1", false},
		{"n1\nn2", "n1\nn2\n[all:vars]\na=1", false},
	} {
		before, after := load(t, c.before), load(t, c.after)
		if sameBut(only(), before, after) != c.same || sameBut(only(), after, before) != c.same || !sameBut(only("a"), before, after) {
			t.Errorf("%q and %q: want %v", c.before, c.after, c.same)
		}
	}
}

func TestAnEditOpensNoVaultAgain(t *testing.T) {
	enterVaults(t)
	put(t, "site/plain", "[OSEv3]\nm1.test\n", 0o600)
	inv, err := Load(Options{Paths: []string{"site/plain"}, VaultIDs: bothPasswords})
	if err != nil {
		t.Fatal(err)
	}
	attempts, e := inv.vaults.attempts, inv.Edit()
	e.SetOnHosts("g", map[string]string{"m1.test": "x"}, "")
	if edited := e.Result(); attempts == 0 || edited == inv || edited.vaults != inv.vaults || edited.vaults.attempts != attempts {
		t.Errorf("%d attempts before the edit, and %d after it", attempts, edited.vaults.attempts)
	}
}

// A sound edit of a plain inventory is never left to the operator, and an edit that is made already changes nothing.
func TestEditorOnRandomInventories(t *testing.T) {
	dir := t.TempDir()
	seeded.Check(t, func(t *rapid.T) {
		isYAML := rapid.Bool().Draw(t, "yaml")
		text := randomHostsFile(t, isYAML)
		comments := regexp.MustCompile(`# note \d+\.`).FindAllString(text, -1)
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		e, err := editorOf(dir, text)
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		values, hosts := map[string]string{}, e.Result().Hosts("all")
		for _, h := range hosts {
			values[h.Name] = rapid.SampledFrom([]string{"a", "b", "3.10", "no", `it's "#1": \ é`}).Draw(t, h.Name)
		}
		list := pyvalue.NewList(pyvalue.NewDict().With("k", pyvalue.NewStrings(rapid.SliceOfN(rapid.StringMatching(`[ -z]{0,6}`), 0, 3).Draw(t, "list"))))
		edit := func(e *Editor) string {
			e.Set(e.Result().Hosts("all")[0], "list", list)
			e.SetOnHosts("g", values, "old")
			e.Remove("old")
			after, _ := e.Text()
			return after
		}
		after := edit(e)
		again, err := editorOf(dir, after)
		if err != nil || len(e.ByHand()) > 0 {
			t.Fatalf("%v %+v in\n%s", err, e.ByHand(), after)
		}
		for i, h := range again.Result().Hosts("all") {
			got, _ := h.Peek("list")
			if h.Name != hosts[i].Name || h.String("g", "") != values[h.Name] || h.Has("old") || h.String("own", "") != hosts[i].String("own", "") || !got.Equal(list) {
				t.Fatalf("%s is wrong in\n%s", h.Name, after)
			}
		}
		if slices.ContainsFunc(comments, func(c string) bool { return !strings.Contains(after, c) }) || strings.Contains(text, "\r") && strings.Count(after, "\r\n") != strings.Count(after, "\n") {
			t.Fatalf("a comment or a line end is lost in\n%q", after)
		}
		if diff := cmp.Diff(after, edit(again)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func randomHostsFile(t *rapid.T, isYAML bool) string {
	notes := 0
	pick := func(ini, yaml string) string {
		if isYAML {
			return yaml
		}
		return ini
	}
	maybe := func(label, part string) string {
		if rapid.Bool().Draw(t, label) {
			return part
		}
		return ""
	}
	remark := func() string {
		notes++
		return maybe("comment", fmt.Sprintf("  # note %d.", notes))
	}
	// A host is listed once in each group.
	initial := func(pattern string) byte { return pattern[0] }
	text := pick("[all:vars]\nx=1\n", "all:\n  vars:\n    x: 1\n") + maybe("shared", pick("old=[1]", "    old: [1]")+remark()+"\n") + pick("", "  children:\n")
	for _, group := range []string{"a", "nodes"} {
		text += pick("["+group+"]\n", "    "+group+":\n      hosts:\n")
		patterns := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"n1", "n[1:4]", "n[2:6:2]", "m[08:11].test", "[a:b]x[1:2]", "p:2222"}), 1, 3, initial).Draw(t, group)
		for _, pattern := range patterns {
			variables := maybe("old", pick(` old="{'a': 'b'}"`, "\n          old:\n            a: b")) + maybe("own", pick(" own="+group, "\n          own: "+group)) + maybe("g", pick(" g=z", "\n          g: z"))
			text += pick(pattern+variables+remark(), "        '"+pattern+"':"+remark()+variables) + "\n" + remark() + "\n"
		}
	}
	return text
}

// FuzzEditor holds any inventory that loads to this: the edited text loads, has the same hosts, and
// each edit is either made or told.
func FuzzEditor(f *testing.F) {
	f.Add("[nodes]\nn[1:3] old=\"{'a': 1}\" was=x # note\n[all:vars]\nold=2\nref={{ was }}\n")
	f.Add("all:\n  vars:\n    list:\n    - 1\n    gone: 2\n  hosts:\n    n[1:3]: &a\n      old: {a: 1}\n    m: {was: x}\n    o: *a\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		e, err := editorOf(dir, text)
		if err != nil || len(e.Result().hosts) == 0 || len(e.Result().hosts) > 200 {
			return
		}
		hosts, values := e.Result().hosts, map[string]string{}
		for i, h := range hosts {
			values[h.Name] = fmt.Sprint("g", i/2)
		}
		e.Set(hosts[0], "list", pyvalue.NewStrings([]string{"a"}))
		e.SetOnHosts("g", values, "old")
		e.Rename("was", "now")
		e.CommentOut("gone")
		e.Remove("old")
		after, _ := e.Text()
		told := len(e.ByHand()) > 0
		again, err := editorOf(dir, after)
		if err != nil || !slices.Equal(hostNames(again.Result().hosts), hostNames(hosts)) {
			t.Fatalf("%v in %q", err, after)
		}
		for _, h := range again.Result().hosts {
			if !told && (h.String("g", "") != values[h.Name] || h.Has("old") || h.Has("was") || h.Has("gone")) {
				t.Fatalf("%s is wrong in %q", h.Name, after)
			}
		}
	})
}
