package remote

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
)

func TestRedact(t *testing.T) {
	var r Redactor
	r.Add(`it's "x"&y`, "abcd", "cdef", "", " ", "line\n")
	for text, want := range map[string]string{
		"nothing here":                  "nothing here",
		"-abcdef-abc":                   "-[redacted]-abc",
		"a line.":                       "a [redacted].",
		shellescape.Quote(`it's "x"&y`): "'[redacted]'",
		`+ echo 'it'\''s "x"&y'`:        "+ echo '[redacted]'",
		`{"p":"it's \"x\"&y"}`:          `{"p":"[redacted]"}`,
		"p=it%27s+%22x%22%26y":          "p=[redacted]",
		"data: YWJjZA==":                "data: [redacted]",
	} {
		if got := r.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
	if got := (*Redactor)(nil).Redact("abcd"); got != "abcd" {
		t.Errorf("a nil Redactor gave %q", got)
	}
}

func TestRedactInsideBase64(t *testing.T) {
	var r Redactor
	r.Add("correct horse battery")
	for _, user := range []string{"a:", "ab:", "abc:"} {
		got := r.Redact(base64.StdEncoding.EncodeToString([]byte(user + "correct horse battery\n")))
		if rest := strings.Replace(got, placeholder, "", 1); len(rest) > 12 {
			t.Errorf("after %q: %s", user, got)
		}
	}
}

func TestLogRedactsBeforeItCuts(t *testing.T) {
	var out strings.Builder
	l := logger{out: &out, redactor: new(Redactor)}
	l.redactor.Add("SECRET\nSECRET")
	l.write(entry{stdout: []byte(strings.Repeat("SECRET\nSECRET.", loggedOutputLimit/8))})
	if text := out.String(); strings.Contains(text, "SEC") || !strings.Contains(text, "bytes left out") {
		t.Errorf("the log starts %.100q", text)
	}
}

// checkRedaction holds for any input: no secret is left, and a stream gives
// the same however it is split.
func checkRedaction(t *testing.T, first, second, before, after string, chunk uint8) {
	var r Redactor
	r.Add(first, second)
	text := before + first + after + second + shellescape.Quote(first) + before
	want := r.Redact(text)
	for _, secret := range []string{first, second} {
		for part := range strings.SplitSeq(want, placeholder) {
			if strings.TrimSpace(secret) != "" && strings.Contains(part, secret) {
				t.Fatalf("%q is left in %q", secret, want)
			}
		}
	}
	var got strings.Builder
	w := r.Writer(&got)
	for piece := range slices.Chunk([]byte(text), int(chunk)+1) {
		if n, err := w.Write(piece); n != len(piece) || err != nil {
			t.Fatalf("Write gave %d, %v", n, err)
		}
	}
	if err := w.Close(); err != nil || got.String() != want {
		t.Fatalf("in pieces %q (%v), whole %q", got.String(), err, want)
	}
}

func TestRedactionProperties(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string {
		letters := make([]byte, random.IntN(8))
		for i := range letters {
			letters[i] = "aab'\n"[random.IntN(5)]
		}
		return string(letters)
	}
	for range 2000 {
		checkRedaction(t, word(), word(), word(), word(), uint8(random.IntN(5)))
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("abab", "ba", "ab", "a", uint8(0))
	f.Add("it's", "redacted", "[", "\xff", uint8(3))
	f.Fuzz(checkRedaction)
}
