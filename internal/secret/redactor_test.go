package secret

import (
	"encoding/base64"
	"fmt"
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

func TestRedactGoesByFormAndInOutputByName(t *testing.T) {
	var r *Redactor
	const password = "s3cr3t-9f8e7d6c"
	byForm := []string{
		"GET https://me:%s@repo.test/ failed", "https://%s@repo.test", "https://repo.test/?a=1&access_token=%s&b=2",
		"-----BEGIN EC PRIVATE KEY-----%s-----END EC PRIVATE KEY-----",
	}
	byName := []string{
		"  bindPassword: %s\nurl: x", `+ export DB_PASSWORD='%s' && go`, `Environment="A=1 TOKEN=%s"`, `{"a":1,"clientSecret":"%s"}`,
		`"{\"auth\": \"%s\"}"`, `- encryption: "%s"`, "SecretAccessKey = %s",
	}
	for i, carrier := range slices.Concat(byForm, byName) {
		text, want := fmt.Sprintf(carrier, password), fmt.Sprintf(carrier, hidden)
		if got := r.RedactOutput(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if i < len(byForm) && r.Redact(text) != want || i >= len(byForm) && !slices.Contains(InFile(text), password) {
			t.Errorf("in %q, Redact leaves %q and InFile finds %q", text, r.Redact(text), InFile(text))
		}
	}
	for _, text := range append(harmless, "cannot read the secret: i/o timeout", "set openshift_master_manage_htpasswd=false", "ssh://git@git.test/okd",
		"sessionSecretsFile: session-secrets.yaml", "accessTokenMaxAgeSeconds: 31536000", "unauthorized: authentication required") {
		if got := r.RedactOutput(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// checkRedaction holds for any input: no secret is left.
func checkRedaction(t *testing.T, first, second, before, after string) {
	var r Redactor
	r.Add(first, second)
	text := before + first + after + second + shellescape.Quote(first) + before
	want := r.redactKnown(text)
	for _, secret := range []string{first, second} {
		for part := range strings.SplitSeq(want, placeholder) {
			if strings.TrimSpace(secret) != "" && strings.Contains(part, secret) {
				t.Fatalf("%q is left in %q", secret, want)
			}
		}
	}
	if r.RedactOutput(text); slices.Contains(slices.Concat(InFile(text), Embedded(text)), "") {
		t.Fatalf("%q holds an empty secret", text)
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
		checkRedaction(t, word(), word(), word(), word())
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("abab", "ba", "ab", "a")
	f.Add("it's", "redacted", "[", "\xff")
	f.Add("x", "y", `token="a=b`, "https://a:b@c")
	f.Fuzz(checkRedaction)
}

func TestThousandsOfSecrets(t *testing.T) {
	var r Redactor
	for i := range 2000 {
		r.Add(fmt.Sprintf("%04d's password", i))
	}
	r.Add("tiny", "overlapping", "ping-pong")
	text := "0000's password, 1999%27s+password, 2000's password, tiny, overlapping-pong"
	if got, want := r.Redact(text), "[redacted], [redacted], 2000's password, [redacted], [redacted]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
