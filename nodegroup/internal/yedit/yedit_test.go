package yedit

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

func literal(t testing.TB, text string) pyvalue.Value {
	t.Helper()
	value, err := pyvalue.ParseLiteral(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func TestParseKey(t *testing.T) {
	for key, want := range map[string]string{
		"a.b-c/d_e": "a.b-c/d_e",
		"a[0].b":    "a[0].b",
		"a.[-1]":    "a[-1]",
		"a b=c":     "a.b.c",
		"a#b|c:d":   "a#b|c:d",
		"a.":        "a",
		"a%b":       "a.b",
		"a..b":      "malformed",
		".a":        "malformed",
		"a##b":      "malformed",
		"aéb":       "malformed",
		"":          "malformed",
	} {
		path, err := ParseKey(key)
		got := path.String()
		if errors.Is(err, ErrMalformedKey) {
			got = "malformed"
		}
		if got != want {
			t.Errorf("ParseKey(%q) = %s, want %s", key, got, want)
		}
	}
}

const sample = `{'l': ['a', 'b'], 'm': {'k': 1}, 's': 'x', 'f': False}`

func TestApply(t *testing.T) {
	// Each result lists the top-level keys that change.
	for entry, want := range map[string]string{
		`{'key': 'n.o', 'value': '20'}`:                                                 `{'n': {'o': 20}}`,
		`{'key': 'n', 'value': '20', 'value_type': 'str'}`:                              `{'n': '20'}`,
		`{'key': 'n', 'value': True, 'value_type': 'string'}`:                           `{'n': 'True'}`,
		`{'key': 'n', 'value': ['yes']}`:                                                `{'n': ['yes']}`,
		`{'key': 'n', 'value': None}`:                                                   `{}`,
		`{'key': 'f', 'value': 0}`:                                                      `{}`,
		`{'key': 'f.g', 'value': 1}`:                                                    `{'f': {'g': 1}}`,
		`{'key': 'l[-1]', 'value': 'z'}`:                                                `{'l': ['a', 'z']}`,
		`{'key': 'l', 'value': ['z'], 'action': 'append'}`:                              `{'l': ['a', 'b', ['z']]}`,
		`{'key': 'n.o', 'value': 'z', 'action': 'append'}`:                              `{'n': {'o': ['z']}}`,
		`{'key': 'l', 'value': 'a', 'action': 'update'}`:                                `{}`,
		`{'key': 'l', 'value': 'z', 'action': 'update'}`:                                `{'l': ['a', 'b', 'z']}`,
		`{'key': 'l', 'value': 'z', 'action': 'update', 'index': 0}`:                    `{'l': ['z', 'b']}`,
		`{'key': 'l', 'value': 'z', 'action': 'update', 'curr_value': 'b', 'index': 0}`: `{'l': ['a', 'z']}`,
		`{'key': 'm', 'value': {'j': 2}, 'action': 'update'}`:                           `{'m': {'k': 1, 'j': 2}}`,
		`{'key': 's', 'value': 'z', 'action': 'delete'}`:                                `{'s': 'z'}`,

		`{'key': 'a..b', 'value': 1}`:                                     "skipped",
		`{'key': 's', 'value': 1, 'action': 'append'}`:                    "skipped",
		`{'key': 'n', 'value': 1, 'action': 'update'}`:                    "skipped",
		`{'key': 'l', 'value': 1, 'action': 'update', 'curr_value': 'z'}`: "skipped",

		`{'key': 'l[2]', 'value': 1}`:                              "fails",
		`{'key': 'l[-3]', 'value': None}`:                          "fails",
		`{'key': 'l[99999999999999999999]', 'value': 1}`:           "fails",
		`{'key': 'n[0]', 'value': 1}`:                              "fails",
		`{'key': 'l.k', 'value': 1}`:                               "fails",
		`{'key': 's.k', 'value': 1}`:                               "fails",
		`{'key': '%', 'value': 1}`:                                 "fails",
		`{'key': 'm', 'value': 1, 'action': 'update'}`:             "fails",
		`{'key': 'l', 'value': 1, 'action': 'update', 'index': 2}`: "fails",
		`{'key': 'n', 'value': '*'}`:                               "fails",
		`{'key': 'n', 'value': 'maybe', 'value_type': 'bool'}`:     "fails",
		`{'key': 'n'}`: "fails",
		`{'value': 1}`: "fails",
	} {
		before := literal(t, sample)
		after := before
		edit, err := Parse(literal(t, entry))
		if err == nil {
			after, err = edit.Apply(before)
		}
		got := pyvalue.NewDict(slices.DeleteFunc(after.Entries(), func(e pyvalue.Entry) bool {
			old, ok := before.Lookup(e.Key)
			return ok && old.Repr() == e.Value.Repr()
		})...).Repr()
		if errors.As(err, &Skipped{}) {
			got = "skipped"
		} else if err != nil {
			got = "fails"
		}
		if got != want {
			t.Errorf("%s gives %s (%v), want %s", entry, got, err, want)
		}
	}
}

func TestKeysSurviveSpelling(t *testing.T) {
	step := rapid.OneOf(
		rapid.Map(rapid.StringMatching(`[a-zA-Z0-9_/-]{1,8}`), func(name string) Step { return Step{Name: name} }),
		rapid.Map(rapid.Int(), func(i int) Step { return Step{Index: i} }),
	)
	seeded.Check(t, func(t *rapid.T) {
		path := Path(rapid.SliceOfN(step, 1, 8).Draw(t, "path"))
		if got, err := ParseKey(path.String()); err != nil || !slices.Equal(got, path) {
			t.Fatalf("ParseKey(%q) = %v, %v", path, got, err)
		}
	})
}

// FuzzKey checks that an edit either takes effect where its key says or leaves the document alone.
func FuzzKey(f *testing.F) {
	for _, key := range []string{"m.k", "l[-1]", "l[0].a", "a..b", "%", "f.g h=i", "[0]", strings.Repeat("a.", 200)} {
		f.Add(key)
	}
	before, value := literal(f, sample), pyvalue.NewString("new")
	f.Fuzz(func(t *testing.T, key string) {
		path, _ := ParseKey(key)
		for _, action := range []string{"", Append, Update} {
			after, err := Edit{Key: key, Action: action, Value: value}.Apply(before)
			if err != nil && !after.Equal(before) || err == nil && !path.Get(after).Contains(value.Equal) {
				t.Errorf("%q with action %q: %v, %s", key, action, err, after)
			}
		}
	})
}
