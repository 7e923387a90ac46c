package envfile

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

type settings = map[string]string

func read(content []byte) settings {
	file, all := Parse(content), settings{}
	for _, key := range file.Keys() {
		all[key] = file.Get(key)
	}
	return all
}

var samples = []struct {
	name, text string
	want       settings
}{
	{"spaces need no quotes", "OPTIONS=--loglevel=2 --listen=https://0.0.0.0:8443 \n", settings{"OPTIONS": "--loglevel=2 --listen=https://0.0.0.0:8443"}},
	{"blanks around the key", " \tA = b\n", settings{"A": "b"}},
	{"comments", "#A=1\n ;B=2\nC=3 # stays\n", settings{"C": "3 # stays"}},
	{"nothing is expanded", "A=$B;`c`\n", settings{"A": "$B;`c`"}},
	{"the last one wins", "A=1\nA=\n", settings{"A": ""}},
	{"quotes", "A=\" a 'b' \"\nB='\"c\"'\nC=x\"y\"\n", settings{"A": " a 'b' ", "B": `"c"`, "C": `x"y"`}},
	{"quoted parts are joined", `A="a" 'b' c "d"`, settings{"A": `abc "d"`}},
	{"a backslash escapes in any quotes", `A='a\'b\n'` + "\n" + `B="\"\$\\"`, settings{"A": "a'bn", "B": `"$\`}},
	{"an escaped blank stays", "A=a\\  \n", settings{"A": "a "}},
	{"continued lines", "A=a \\\n  b\nB=\"c\\\nd\"\n", settings{"A": "a   b", "B": "cd"}},
	{"a comment continues too", "# A=a \\\nB=b\nC=c\n", settings{"C": "c"}},
	{"quotes span lines", "A=\"a\nB=b\"\nC=c\n", settings{"A": "a\nB=b", "C": "c"}},
	{"CRLF and CR", "A=a\r\nB=\"b\"\r\nC=c\rD=d", settings{"A": "a", "B": "b", "C": "c", "D": "d"}},
	{"names that systemd drops", "\ufeffA=a\nexport B=b\n1C=c\n=D=d\nE\nF=f\n", settings{"F": "f"}},
	{"an open quote", "A=a\nB='b", settings{"A": "a", "B": "b"}},
	{"a backslash at the end", "A=a\\", settings{"A": "a"}},
	{"a continuation at the end", "A=a\\\n", settings{"A": "a"}},
	{"NUL", "A=a\x00\nB=b\n", settings{"A": "a"}},
}

func TestReadsAsSystemd219(t *testing.T) {
	for _, sample := range samples {
		if got := read([]byte(sample.text)); !maps.Equal(got, sample.want) {
			t.Errorf("%s: got %q, want %q", sample.name, got, sample.want)
		}
	}
}

func TestSetTouchesOnlyItsKey(t *testing.T) {
	file := Parse([]byte("# Options\r\nOPTIONS=-a \\\n -b\nKEPT = 'x'\nOPTIONS=-c\n#GROUP=old"))
	file.Set("OPTIONS", "")
	file.Set("GROUP", "a $b")
	if got, want := string(file.Bytes()), "# Options\r\nOPTIONS=\nKEPT = 'x'\nOPTIONS=\n#GROUP=old\nGROUP=\"a \\$b\"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := file.Keys(); !slices.Equal(got, []string{"OPTIONS", "KEPT", "GROUP"}) {
		t.Errorf("keys: %q", got)
	}
}

var awkward = rapid.StringOf(rapid.RuneFrom([]rune("AB=ab \t\r\n\\\"'$`#;*~!(é")))

func TestBashReadsWhatSetWrites(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	file, printing := Parse(nil), `printf '%s\0'`
	var values []string
	for seed := range 300 {
		key := fmt.Sprint("K", seed)
		values = append(values, awkward.Example(seed))
		file.Set(key, values[seed])
		printing += ` "$` + key + `"`
	}
	bash := exec.Command("bash", "-eu", "-c", string(file.Bytes())+printing)
	bash.Dir = t.TempDir()
	out, err := bash.CombinedOutput()
	if want := strings.Join(values, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("bash read %q (%v), want %q", out, err, want)
	}
}

func checkSet(t rapid.TB, content, value string) {
	file, want := Parse([]byte(content)), read([]byte(content))
	if string(file.Bytes()) != content {
		t.Fatalf("%q came back as %q", content, file.Bytes())
	}
	file.Set("B", value)
	want["B"] = value
	if got := read(file.Bytes()); !maps.Equal(got, want) {
		t.Fatalf("%q became %q: got %q, want %q", content, file.Bytes(), got, want)
	}
}

func TestSetKeepsEveryOtherValue(t *testing.T) {
	lines := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom([]string{"\nA=", "\nB=", "\nC="}), awkward))
	seeded.Check(t, func(t *rapid.T) {
		checkSet(t, strings.Join(lines.Draw(t, "content"), ""), awkward.Draw(t, "value"))
	})
}

func FuzzSet(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.text, `a "b"`)
	}
	f.Fuzz(func(t *testing.T, content, value string) { checkSet(t, content, strings.ReplaceAll(value, "\x00", "")) })
}
