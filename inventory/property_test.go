package inventory

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

// parse reads an inventory that is not on disk.
func parse(text string) (*loader, error) { return parseWith(Options{}, text) }

func parseWith(options Options, text string) (*loader, error) {
	l := newLoader()
	l.options = options
	read := l.readINI
	if l.paths = []string{"hosts"}; startsAsYAML(text) {
		read = l.readYAML
	}
	if err := read("hosts", text); err != nil {
		return nil, err
	}
	if err := l.settleGroups(); err != nil {
		return nil, err
	}
	l.checkGroups()
	return l, nil
}

func mustParse(t *rapid.T, text string) *loader {
	l, err := parse(text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return l
}

var (
	awkwardText = rapid.StringOf(rapid.RuneFrom([]rune("aé1 '\"\\#;=,:")))
	blanks      = rapid.SampledFrom([]string{"", " ", "\t", "  "})
	anyValue    = rapid.OneOf(
		rapid.Map(awkwardText, pyvalue.NewString), rapid.Map(rapid.Int64(), pyvalue.NewInt), rapid.Map(rapid.Bool(), pyvalue.NewBool),
		rapid.Map(rapid.SliceOf(awkwardText), func(texts []string) Value { return pyvalue.NewDict().With("k", pyvalue.NewStrings(texts)) }))
)

func TestValuesReadTheSameInVarsAndOnHostLines(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want, pad := anyValue.Draw(t, "value"), blanks.Draw(t, "blanks")
		noise := rapid.SampledFrom([]string{"\n", "\n\n", "\n# a='\n", "\n ; [b]\n"}).Draw(t, "noise")
		lines := []string{"[nodes:vars]", "a" + pad + "=" + pad + want.Repr(), "[nodes]", "n1 " + onHostLine.spell("b", want.Repr()) + " # c=1"}
		l := mustParse(t, strings.Join(lines, pad+noise+pad))
		for _, name := range []string{"a", "b"} {
			if got, err := l.Host("n1").Value(name); err != nil || got.Repr() != want.Repr() {
				t.Fatalf("%s is %s, %v", name, got.Repr(), err)
			}
		}
		if findings := l.Findings(); len(findings) > 0 {
			t.Fatalf("a sound file has the finding %v", findings[0])
		}
	})
}

func TestCorrectedFormsGiveWhatWasMeant(t *testing.T) {
	mistakes := []func(string) string{
		func(s string) string { return s + "," },
		func(s string) string { return `"` + s + `"` },
		func(s string) string { return s[:len(s)-1] },
		func(s string) string { return s + "]" },
		func(s string) string { return strings.ReplaceAll(s, "'", "’") },
		func(s string) string { return strings.ReplaceAll(s, " ", "\u00a0") },
		func(s string) string { return strings.Replace(s, "', '", "' '", 1) },
		func(s string) string { return strings.Replace(s, ", ", ",\n  ", 1) },
	}
	seeded.Check(t, func(t *rapid.T) {
		want := pyvalue.NewStrings(rapid.SliceOfN(rapid.StringMatching(`[a-d]{1,5}=[a-d0-9]{1,5}`), 2, 5).Draw(t, "labels"))
		const head = "n1\n[all:vars]\n"
		l := mustParse(t, head+"labels="+mistakes[rapid.IntRange(0, len(mistakes)-1).Draw(t, "mistake")](want.Repr()))
		findings := l.Findings()
		if len(findings) != 1 || findings[0].Line != 3 || findings[0].Severity != diag.Warning {
			t.Fatalf("got %#v, want one warning at line 3", findings)
		}
		_, line, _ := strings.Cut(findings[0].Fix, ": ")
		if got, _ := mustParse(t, head+line).Host("n1").Peek("labels"); !got.Equal(want) {
			t.Fatalf("%q gives %s", findings[0].Fix, got.Repr())
		}
		if _, err := l.Host("n1").Value("labels"); err != nil || l.Findings().Err() == nil {
			t.Fatalf("the mistake is no error once the variable is read: %v", err)
		}
	})
}

func TestExtraVarsComeBack(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text, value := rapid.StringOf(rapid.RuneFrom([]rune("aé1 '#=,"))).Draw(t, "text"), anyValue.Draw(t, "value")
		l := mustParse(t, "n1")
		err := errors.Join(l.readExtraVars(`x=1 a="`+text+`"  y=2`), l.readExtraVars(fmt.Sprintf(`{"b": %s}`, value.AppendJSON(nil, pyvalue.JSONStyle{}))))
		if b, _ := l.Host("n1").Peek("b"); err != nil || l.Host("n1").String("a", "unset") != text || !b.Equal(value) {
			t.Fatalf("a is %q and b is %s: %v", l.Host("n1").String("a", "unset"), b.Repr(), err)
		}
	})
}

func TestConfigLayoutDoesNotCount(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		user, forks := rapid.StringMatching(`[a-z][a-z0-9_.@-]{0,10}`).Draw(t, "user"), rapid.IntRange(1, 500).Draw(t, "forks")
		text := "[defaults]\n"
		for _, entry := range rapid.Permutation([][2]string{{"remote_user", user}, {"FORKS", fmt.Sprint(forks)}, {"nocows", "1"}}).Draw(t, "order") {
			text += entry[0] + blanks.Draw(t, "before") + rapid.SampledFrom([]string{"=", ":"}).Draw(t, "sign") + blanks.Draw(t, "after") + entry[1] +
				rapid.SampledFrom([]string{"\n", " ; note\n", " \n\n", "\n# forks = 0\n"}).Draw(t, "end")
		}
		if c, err := (&configReader{text: text}).read(); err != nil || c.connection.User != user || c.forks != forks {
			t.Fatalf("got %+v, %v from:\n%s", c, err, text)
		}
	})
}

// checkExplained holds every finding to a place, a cause and a fix.
func checkExplained(t *testing.T, findings diag.Findings, withLine bool) {
	for _, f := range findings {
		if f.File == "" || withLine && f.Line == 0 || f.Message == "" || f.Fix == "" {
			t.Errorf("a finding lacks its place, cause or fix: %#v", f)
		}
	}
}

func checkRefused(t *testing.T, err error, withLine bool) {
	refused, _ := errors.AsType[diag.Findings](err)
	if checkExplained(t, refused, withLine); refused.Err() == nil {
		t.Errorf("the error is no refusal: %v", err)
	}
}

func checkINI(t *testing.T, text string) {
	if strings.Contains(text, "lookup") {
		t.Skip("it could read any file of this machine")
	}
	l, err := parse(text)
	if err != nil {
		checkRefused(t, err, true)
		return
	}
	if len(l.hosts) > 100 {
		return
	}
	if spelt, err := parseWith(Options{ForListing: true}, text); err != nil || string(listing(t, spelt.Inventory)) != string(listing(t, l.Inventory)) {
		t.Errorf("ForListing changes the result: %v", err)
	}
	// Python writes Infinity, which is not JSON.
	if listed := listing(t, l.Inventory); !json.Valid([]byte(strings.ReplaceAll(string(listed), "Infinity", "0"))) {
		t.Errorf("not JSON: %s", listed)
	}
	for _, h := range l.hosts {
		for s := range h.scopes() {
			for name := range s {
				h.Strings(name)
			}
		}
	}
	checkExplained(t, l.Findings(), true)
}

func FuzzINI(f *testing.F) {
	paths, _ := filepath.Glob("testdata/syntax/[hsvj]*/hosts")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Fuzz(checkINI)
}

func FuzzHostLine(f *testing.F) {
	f.Add(`n[01:03].example.com:22 a="{'b': 1}" c=['d'] e=f\g h=0755#i j=1`)
	f.Add(`n1 a={'b': “c”} ; d`)
	f.Fuzz(func(t *testing.T, line string) { checkINI(t, "[nodes]\n"+line) })
}

func FuzzExtraVars(f *testing.F) {
	for _, argument := range []string{`a=1 b="c \" d" e={{ a }} f=['g']`, `{"a": [3.10]}`, `{a: “b”, a: 0644}`} {
		f.Add(argument)
	}
	f.Fuzz(func(t *testing.T, argument string) {
		if strings.HasPrefix(argument, "@") {
			t.Skip("it could read any file of this machine")
		}
		l := newLoader()
		if err := l.readExtraVars(argument); err != nil {
			checkRefused(t, err, false)
		}
		checkExplained(t, l.Findings(), false)
	})
}

func FuzzConfig(f *testing.F) {
	f.Add("[defaults]\nforks = 5 ; c\ninventory: \"a\"\nbecome=1\n[ssh_connection]\nssh_args = -o 'a'\n  -C\n")
	f.Fuzz(func(t *testing.T, text string) {
		l, r := newLoader(), &configReader{path: "ansible.cfg", text: text}
		if _, err := r.read(); err != nil {
			checkRefused(t, err, false)
		}
		l.checkConfigLayout(r)
		checkExplained(t, l.Findings(), true)
	})
}

func FuzzMatch(f *testing.F) {
	f.Add("nodes[0:1]:!m?:&~n.*")
	l, err := parse("[masters]\nm[1:2]\n[nodes]\nm1\nn[1:3]")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if strings.Contains(pattern, "@") {
			t.Skip("it could read any file of this machine")
		}
		if hosts, _ := l.Match(pattern, nil); len(hosts) > len(l.hosts) || len(l.Hosts("nodes")) != 4 {
			t.Errorf("got %q", hostNames(hosts))
		}
	})
}
