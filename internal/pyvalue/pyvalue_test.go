package pyvalue

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func TestLiteralsReadAsInPython2(t *testing.T) {
	for text, want := range map[string]string{
		"3.10": "3.1", "1e3": "1000.0", "0755": "493", "0x1F": "31", "10L": "10", "- 5": "-5", "1 # c": "1",
		"99999999999999999999": "99999999999999999999", "80,443": "(80, 443)", "['a'],": "(['a'],)", "(1)": "1",
		`'a' "b"`: "'ab'", `'\x41\101\q'`: `'AA\\q'`, `r'\n'`: `'\\n'`, `u'\u0041'`: "'A'", `'''it's'''`: `"it's"`,
		"{1: 'a', 1.0: 'b', True: None,}": "{1: None}",
	} {
		if got, err := ParseLiteral(text); err != nil || got.Repr() != want {
			t.Errorf("%s: got %s, %v; want %s", text, got.Repr(), err, want)
		}
	}
	for _, text := range []string{"", "true", "089", "+5", "1.2.3", "30s", "[a]", "{'a'}", "[1", "1]", "'a", `'\xZ'`, "[1,,2]"} {
		if _, err := ParseLiteral(text); !errors.As(err, new(*SyntaxError)) {
			t.Errorf("%s: got %v, want a syntax error", text, err)
		}
	}
	for text, want := range map[string]error{"{[]: 1}": ErrUnhashable, strings.Repeat("[", MaxDepth+1): ErrTooDeep} {
		if _, err := ParseLiteral(text); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

func TestDocumentsReadAsInAnsible(t *testing.T) {
	for text, want := range map[string]string{
		"[yes, Off, y, ~, 0755, 089, 1:30, 1_000, 1e3, 1.5e+3, '1', !!str 1]": "[True, False, 'y', None, 493, '089', 90, 1000, '1e3', 1500.0, '1', '1']",
		"{a: &a {b: 1, c: 2}, d: {<<: *a, c: 3}}":                             "{'a': {'b': 1, 'c': 2}, 'd': {'b': 1, 'c': 3}}",
		`{"b": 1e3, "a": null}`:                                               "{'b': 1000.0, 'a': None}",
		"# nothing":                                                           "None",
	} {
		if got, err := ParseDocument(text); err != nil || got.Value.Repr() != want {
			t.Errorf("%s: got %s, %v; want %s", text, got.Value.Repr(), err, want)
		}
	}
	doubling := "- &a [x, x]\n"
	for c := 'a'; c < 'z'; c++ {
		doubling += strings.NewReplacer("N", string(c+1), "O", string(c)).Replace("- &N [*O, *O]\n")
	}
	for text, want := range map[string]string{
		"a: 1\n---\nb: 2": "line 2: a second", "a: &a [*a]": "refers to the value", "a: !x b": "YAML tag", "a: *b": "names no anchor",
		doubling: "16 MiB", strings.Repeat("[", 200) + strings.Repeat("]", 200): "nested",
	} {
		if _, err := ParseDocument(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want an error with %q", text, err, want)
		}
	}
}

func randomValue(t *rapid.T, depth int) Value {
	switch rapid.IntRange(0, 4+2*min(depth, 1)).Draw(t, "kind") {
	case 0:
		return Value{}
	case 1:
		return NewBool(rapid.Bool().Draw(t, "bool"))
	case 2:
		return NewInt(rapid.Int64().Draw(t, "int"))
	case 3:
		return NewFloat(rapid.Float64().Draw(t, "float"))
	case 4:
		return NewString(rapid.String().Draw(t, "string"))
	case 5:
		return NewList(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Value { return randomValue(t, depth-1) }), 0, 4).Draw(t, "items")...)
	}
	return NewDict(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Entry {
		return Entry{NewString(rapid.String().Draw(t, "key")), randomValue(t, depth-1)}
	}), 0, 4).Draw(t, "entries")...)
}

func TestValuesSurviveSpelling(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := randomValue(t, 3)
		if got, err := ParseLiteral(want.Repr()); err != nil || !got.Equal(want) || got.Kind() != want.Kind() {
			t.Fatalf("%s gives %s, %v", want.Repr(), got.Repr(), err)
		}
		text := string(want.AppendJSON(nil, JSONStyle{Indent: rapid.IntRange(0, 4).Draw(t, "indent")}))
		if got, err := ParseDocument(text); err != nil || !got.Value.Equal(want) || got.Value.Kind() != want.Kind() {
			t.Fatalf("%s gives %s, %v", text, got.Value.Repr(), err)
		}
	})
}

func FuzzLiteral(f *testing.F) {
	f.Add(`[{'a': (1, -0x2, 3.10), u"b\n": None}, r'c' 'd'], # e`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParseLiteral(text)
		if syntax, ok := errors.AsType[*SyntaxError](err); ok && (syntax.Offset < 0 || syntax.Offset > len(text)+1) {
			t.Errorf("the error is at %d", syntax.Offset)
		}
		// Python cannot spell infinity as a literal, and a tuple without brackets gains a level.
		if err != nil || strings.Contains(v.Repr(), "inf") || v.Depth() > MaxDepth {
			return
		}
		if again, err := ParseLiteral(v.Repr()); err != nil || !again.Equal(v) {
			t.Errorf("%s gives %s, %v", v.Repr(), again.Repr(), err)
		}
	})
}

func FuzzDocument(f *testing.F) {
	f.Add("a: &a {b: [1, 0x1f, 1:30.5]}\nc: {<<: *a, d: !unsafe '{{'}\ne: !vault |\n  x\n")
	f.Add(`{"a": [1.10, null], "a": "\u00e9"}`)
	f.Fuzz(func(t *testing.T, text string) {
		document, err := ParseDocument(text)
		if err != nil {
			if problem, ok := errors.AsType[*DocumentError](err); !ok || problem.Line < 1 {
				t.Errorf("the error has no line: %v", err)
			}
			return
		}
		// Python writes Infinity and NaN, which are not JSON.
		listed := strings.NewReplacer("Infinity", "0", "NaN", "0").Replace(string(document.Value.AppendJSON(nil, JSONStyle{SortKeys: true})))
		if !json.Valid([]byte(listed)) {
			t.Errorf("not JSON: %s", listed)
		}
	})
}
