package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"sync"
)

const placeholder = "[redacted]"

// Redactor hides known secrets in text. The zero value is ready, a nil one
// knows none, and it is safe for concurrent use.
type Redactor struct {
	mu           sync.RWMutex
	added, known map[string]bool
	spellings    []string // only ever appended to, so readers may keep the slice
}

// Add hides the secrets from now on, also where they appear quoted for a
// shell, escaped for JSON or a URL, or inside base64.
func (r *Redactor) Add(secrets ...string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil {
		r.added, r.known = map[string]bool{}, map[string]bool{}
	}
	for _, secret := range secrets {
		// Each host is read many times, and gives the same secrets.
		if strings.TrimSpace(secret) == "" || r.added[secret] {
			continue
		}
		r.added[secret] = true
		for _, spelling := range spellingsOf(secret) {
			if !r.known[spelling] {
				r.known[spelling] = true
				r.spellings = append(r.spellings, spelling)
			}
		}
	}
}

func spellingsOf(secret string) []string {
	asJSON, _ := json.Marshal(secret) // a string always encodes
	asGo := strconv.Quote(secret)
	quoted := strings.ReplaceAll(secret, "'", `'"'"'`)
	spellings := []string{
		secret,
		strings.TrimSpace(secret),
		quoted,
		strings.ReplaceAll(quoted, "'", `'"'"'`),
		strings.ReplaceAll(secret, "'", `'\''`),
		string(asJSON[1 : len(asJSON)-1]),
		asGo[1 : len(asGo)-1],
		url.QueryEscape(secret),
		url.User(secret).String(),
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		spellings = append(spellings, encoding.EncodeToString([]byte(secret)))
		// Inside longer data a secret starts at one of three offsets. Keep
		// the characters that its neighbours have no part in, unless they
		// are so few that they would match innocent text.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			if from, to := (offset*8+5)/6, (offset+len(secret))*8/6; to-from >= 6 {
				spellings = append(spellings, encoded[from:to])
			}
		}
	}
	return spellings
}

func (r *Redactor) snapshot() []string {
	if r == nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.spellings
}

// Redact hides the known secrets, and whatever has the form of a credential.
func (r *Redactor) Redact(text string) string {
	if text = r.redactKnown(text); strings.Contains(text, "PRIVATE KEY-----") {
		text = privateKey.ReplaceAllString(text, "${1}"+hidden+"${2}")
	}
	return maskForms(text)
}

// RedactOutput is Redact for what another program printed, which may be any file. It also goes by the names of settings.
func (r *Redactor) RedactOutput(text string) string { return maskSettings(r.Redact(text)) }

// redactKnown marks first and replaces after, so that overlapping secrets all vanish.
func (r *Redactor) redactKnown(text string) string {
	var marked []bool
	for _, spelling := range r.snapshot() {
		for at, done := 0, 0; ; at++ {
			next := strings.Index(text[at:], spelling)
			if next < 0 {
				break
			}
			if at += next; marked == nil {
				marked = make([]bool, len(text))
			}
			for done = max(done, at); done < at+len(spelling); done++ {
				marked[done] = true
			}
		}
	}
	if marked == nil {
		return text
	}
	var clean strings.Builder
	for i := range len(text) {
		if !marked[i] {
			clean.WriteByte(text[i])
		} else if i == 0 || !marked[i-1] {
			clean.WriteString(placeholder)
		}
	}
	return clean.String()
}
