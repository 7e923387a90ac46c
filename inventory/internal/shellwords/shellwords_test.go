package shellwords

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func texts(words []Word) (texts []string) {
	for _, word := range words {
		texts = append(texts, word.Text)
	}
	return texts
}

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		" a\tb ":            {"a", "b"},
		`a="b c"d`:          {"a=b cd"},
		`a=['x']`:           {"a=[x]"},
		`a\ b \x`:           {"a b", "x"},
		`"a\"b\x\\" 'a\'`:   {`a"b\x\`, `a\`},
		`'' ""`:             {"", ""},
		`a#b c`:             {"a"},
		`"a#b" c\#d # e'`:   {"a#b", "c#d"},
		`a ; b`:             {"a", ";", "b"},
		`# only a comment"`: nil,
	} {
		if words, err := Split(line, true); err != nil || !slices.Equal(texts(words), want) {
			t.Errorf("%s: got %q, %v; want %q", line, texts(words), err, want)
		}
	}
	for line, want := range map[string]error{`a "b`: ErrOpenQuote, `'a`: ErrOpenQuote, `a \`: ErrBackslash} {
		if _, err := Split(line, true); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", line, err, want)
		}
	}
}

func TestQuotedWordsComeBack(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("aé '\"\\#\t=")))).Draw(t, "words")
		var line string
		for _, text := range want {
			line += Quote(text) + " "
		}
		if words, err := Split(line, true); err != nil || !slices.Equal(texts(words), want) {
			t.Fatalf("%s gives %q, %v", line, texts(words), err)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add(`n1 a="b \" c" d='e'\ f#g h`, true)
	f.Add(`-o "A=b c" #d`, false)
	f.Fuzz(func(t *testing.T, line string, comments bool) {
		words, _ := Split(line, comments)
		for _, word := range words {
			if !strings.Contains(line, word.Source+word.Cut) {
				t.Errorf("%+v is not from the line", word)
			}
			for _, spelling := range []string{word.Source, Quote(word.Text)} {
				if again, err := Split(spelling, comments); err != nil || !slices.Equal(texts(again), []string{word.Text}) {
					t.Errorf("%q gives %q, %v; want %q", spelling, texts(again), err, word.Text)
				}
			}
		}
	})
}
