package jinja

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/testkit/seeded"
)

type dictScope struct{ pyvalue.Value }

func (d dictScope) Resolve(name string) (Operand, error) {
	if v, ok := d.Get(name); ok {
		return Operand{Value: v}, nil
	}
	return Undefined(name), nil
}

var variables, _ = pyvalue.ParseLiteral(`{'n': 3, 'name': 'Node', 'empty': '', 'names': ['b', 'a', 'b'],
	'node': {'labels': {'region': 'infra'}, 'ports': [80, 443]}}`)

func evaluate(source string) (pyvalue.Value, error) {
	template, err := Parse(source)
	if err != nil {
		return pyvalue.Value{}, err
	}
	return template.Evaluate(Context{Scope: dictScope{variables}, Budget: &Budget{}, Dir: "testdata"})
}

func cases(t testing.TB) (lines []string) {
	text, err := os.ReadFile("testdata/templates.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(text), "\n") {
		if line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestTemplates(t *testing.T) {
	t.Setenv("OKDUP_TEST", "set")
	for _, line := range cases(t) {
		if source, want, fails := strings.Cut(line, " !! "); fails {
			if _, err := evaluate(source); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s\ngot the error %v", line, err)
			}
			continue
		}
		source, want, _ := strings.Cut(line, " => ")
		if got, err := evaluate(source); err != nil || got.Repr() != want {
			t.Errorf("%s\ngot %s, %v", line, got.Repr(), err)
		}
	}
}

func TestDeepTemplatesAreRefused(t *testing.T) {
	for _, part := range []string{"(", "[", "not ", "-", "1 if 1 else ", "1 + ", "n[", "n | default("} {
		if _, err := evaluate("{{ " + strings.Repeat(part, 5000) + "1 }}"); !errors.Is(err, ErrLimit) {
			t.Errorf("%q 5000 times: got %v", part, err)
		}
	}
}

// Each text is well within the limit on size, but its items would take hundreds of MiB.
func TestItemsArePaidForBeforeTheyAreMade(t *testing.T) {
	for _, c := range []struct {
		format  string
		tooMany int
	}{
		{"[{{ '1.5,' * %d }}]", 600_000},
		{"{{ ('[' ~ '1,' * %d ~ ']') | string }}", 600_000},
		{"{{ ('[' ~ '1,' * %d ~ '1]') | from_json | length }}", 600_000},
		{"{{ ('{' ~ 'a,' * %d ~ '}') | from_yaml | length }}", 100_000},
		{`{{ ('- a\n' * %d) | from_yaml | length }}`, 100_000},
		{"{{ (',' * %d).split(',') | length }}", 2_000_000},
		{"{{ ('a ' * %d).split() | length }}", 2_000_000},
	} {
		if _, err := evaluate(fmt.Sprintf(c.format, c.tooMany)); !errors.Is(err, ErrLimit) {
			t.Errorf("%s with %d: got %v", c.format, c.tooMany, err)
		}
		// An item for each host of the largest inventory is not too many.
		if _, err := evaluate(fmt.Sprintf(c.format, 50_000)); err != nil {
			t.Errorf("%s: %v", c.format, err)
		}
	}
}

// randomSum spells a calculation with only the brackets that precedence needs, and gives its value.
func randomSum(t *rapid.T, depth int) (source string, sum int) {
	for i := range rapid.IntRange(1, 3).Draw(t, "terms") {
		factor := rapid.IntRange(-9, 9).Draw(t, "factor")
		term, product := fmt.Sprint(factor), factor
		if depth > 0 && rapid.Bool().Draw(t, "nested") {
			inner, value := randomSum(t, depth-1)
			term, product = fmt.Sprintf("%s * (%s)", term, inner), factor*value
		}
		if i > 0 && rapid.Bool().Draw(t, "minus") {
			source, sum = source+" - "+term, sum-product
		} else {
			source, sum = source+" + "+term, sum+product
		}
	}
	return source, sum
}

func TestCalculationsInText(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		source, sum := randomSum(t, 3)
		text := rapid.StringOf(rapid.RuneFrom([]rune("a }%#'\"\\"))).Draw(t, "text")
		if got, err := evaluate(text + "{{" + source + " }}" + text); err != nil || got.String() != fmt.Sprint(text, sum, text) {
			t.Fatalf("%s gives %s, %v; want %d", source, got.Repr(), err, sum)
		}
	})
}

func FuzzTemplate(f *testing.F) {
	for _, line := range cases(f) {
		if source, _, ok := strings.Cut(line, " => "); ok {
			f.Add(source)
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		if strings.Contains(strings.ToLower(source), "file") {
			t.Skip("it could read any file of this machine")
		}
		first, err := evaluate(source)
		second, errAgain := evaluate(source)
		if first.Repr() != second.Repr() || fmt.Sprint(err) != fmt.Sprint(errAgain) {
			t.Errorf("got %s, %v and then %s, %v", first.Repr(), err, second.Repr(), errAgain)
		}
	})
}
