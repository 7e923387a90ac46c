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

const (
	fewSpellings = 200
	startLength  = 6
)

// Redactor hides known secrets in text. The zero value is ready, a nil one
// knows none, and it is safe for concurrent use.
type Redactor struct {
	mu           sync.RWMutex
	added, known map[string]bool
	// spellings are searched for one by one. Where each of thousands of hosts has a password, that would
	// be slow, so all but the first few and the short ones are found by how they start.
	spellings []string
	byStart   map[string][]string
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
		r.byStart = map[string][]string{}
	}
	for _, secret := range secrets {
		// Each host is read many times, and gives the same secrets.
		if strings.TrimSpace(secret) == "" || r.added[secret] {
			continue
		}
		r.added[secret] = true
		for _, spelling := range spellingsOf(secret) {
			switch {
			case r.known[spelling]:
			case len(r.spellings) < fewSpellings || len(spelling) < startLength:
				r.spellings = append(r.spellings, spelling)
			default:
				r.byStart[spelling[:startLength]] = append(r.byStart[spelling[:startLength]], spelling)
			}
			r.known[spelling] = true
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

// mark says which bytes are part of a known secret. It returns nil if none is.
func (r *Redactor) mark(text string) (marked []bool) {
	if r == nil {
		return nil
	}
	cover := func(from, to int) {
		if marked == nil {
			marked = make([]bool, len(text))
		}
		for i := from; i < to; i++ {
			marked[i] = true
		}
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, spelling := range r.spellings {
		for at, done := 0, 0; ; at++ {
			next := strings.Index(text[at:], spelling)
			if next < 0 {
				break
			}
			at += next
			cover(max(done, at), at+len(spelling))
			done = at + len(spelling)
		}
	}
	for at := 0; len(r.byStart) > 0 && at+startLength <= len(text); at++ {
		for _, spelling := range r.byStart[text[at:at+startLength]] {
			if strings.HasPrefix(text[at:], spelling) {
				cover(at, at+len(spelling))
			}
		}
	}
	return marked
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
	marked := r.mark(text)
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
