package vault

import (
	"errors"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

const password, plain = "pröd-pässword-1.2", "token-in-a-file\n"

// sample was made by the real ansible-vault.
func sample(t testing.TB) string {
	text, err := os.ReadFile("../../testdata/vault/site/files/token")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func open(text string) (string, error) {
	envelope, err := Parse(text)
	if err != nil {
		return "", err
	}
	data, err := envelope.Open([]byte(password))
	return string(data), err
}

func TestFoldingAndIndentationDoNotCount(t *testing.T) {
	header, body, _ := strings.Cut(sample(t), "\n")
	seeded.Check(t, func(t *rapid.T) {
		digits, width := strings.ReplaceAll(body, "\n", ""), rapid.IntRange(1, 400).Draw(t, "width")
		gap := rapid.SampledFrom([]string{"\n", "\r\n", " \n    ", "\n\n\t", " "}).Draw(t, "gap")
		text := gap + header
		for ; digits != ""; digits = digits[min(width, len(digits)):] {
			text += gap + digits[:min(width, len(digits))]
		}
		if got, err := open(text); got != plain || !Is(text) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestNoChangedDigitGivesOtherText(t *testing.T) {
	text := sample(t)
	seeded.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(strings.Index(text, "\n")+1, len(text)-1).Draw(t, "at")
		if got, err := open(text[:at] + rapid.StringMatching(`[0-9a-f]{0,2}`).Draw(t, "digits") + text[at+1:]); err == nil && got != plain {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzVault(f *testing.F) {
	f.Add(sample(f))
	f.Add("$ANSIBLE_VAULT;1.1;AES256 30300a30300a3030")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := open(text)
		if format, ok := errors.AsType[*FormatError](err); ok {
			if format.Line < 1 || format.Line > 1+strings.Count(text, "\n") {
				t.Errorf("the text has no line %d", format.Line)
			}
		} else if got != plain && !errors.Is(err, ErrPassword) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
