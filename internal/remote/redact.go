package remote

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const placeholder = "[redacted]"

// Redactor hides known secrets in text. The zero value is ready, a nil one
// hides nothing, and it is safe for concurrent use.
type Redactor struct {
	mu    sync.RWMutex
	known map[string]bool
	forms [][]byte // only ever appended to, so readers may keep the slice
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
		r.known = map[string]bool{}
	}
	for _, secret := range secrets {
		if strings.TrimSpace(secret) == "" {
			continue
		}
		for _, form := range formsOf(secret) {
			if !r.known[form] {
				r.known[form] = true
				r.forms = append(r.forms, []byte(form))
			}
		}
	}
}

func formsOf(secret string) []string {
	asJSON, _ := json.Marshal(secret) // a string always encodes
	asGo := strconv.Quote(secret)
	quoted := strings.ReplaceAll(secret, "'", `'"'"'`)
	forms := []string{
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
		forms = append(forms, encoding.EncodeToString([]byte(secret)))
		// Inside longer data a secret starts at one of three offsets. Keep
		// the characters that its neighbours have no part in, unless they
		// are so few that they would match innocent text.
		for offset := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, offset), secret...))
			if from, to := (offset*8+5)/6, (offset+len(secret))*8/6; to-from >= 6 {
				forms = append(forms, encoded[from:to])
			}
		}
	}
	return forms
}

func (r *Redactor) snapshot() [][]byte {
	if r == nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.forms
}

// Redact returns text with each run of secrets replaced by a placeholder.
func (r *Redactor) Redact(text string) string {
	s := redactingWriter{redactor: r}
	return string(s.advance([]byte(text), true))
}

// Writer redacts a stream, however it is split into writes. It holds back
// what could be the start of a secret; Close writes that out and leaves w open.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser {
	return &redactingWriter{redactor: r, out: w}
}

type redactingWriter struct {
	redactor *Redactor
	out      io.Writer

	mu      sync.Mutex
	pending []byte
	hidden  []bool // for each pending byte, whether it is part of a secret
	hiding  bool   // whether the last byte let go was
}

func (s *redactingWriter) Write(data []byte) (int, error) {
	if err := s.emit(data, false); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (s *redactingWriter) Close() error { return s.emit(nil, true) }

func (s *redactingWriter) emit(data []byte, last bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	clean := s.advance(data, last)
	if len(clean) == 0 {
		return nil
	}
	_, err := s.out.Write(clean)
	return err
}

// advance takes more input and returns the output that is now settled. Bytes
// are marked first and replaced after, so overlapping secrets all vanish.
func (s *redactingWriter) advance(data []byte, last bool) []byte {
	s.pending = append(s.pending, data...)
	s.hidden = append(s.hidden, make([]bool, len(data))...)
	settled := len(s.pending)
	for _, form := range s.redactor.snapshot() {
		s.mark(form)
		if !last {
			settled = min(settled, unfinishedAt(s.pending, form))
		}
	}
	clean := make([]byte, 0, settled)
	for i, b := range s.pending[:settled] {
		if !s.hidden[i] {
			clean = append(clean, b)
		} else if !s.hiding {
			clean = append(clean, placeholder...)
		}
		s.hiding = s.hidden[i]
	}
	s.pending = slices.Delete(s.pending, 0, settled)
	s.hidden = slices.Delete(s.hidden, 0, settled)
	return clean
}

func (s *redactingWriter) mark(form []byte) {
	for at, marked := 0, 0; ; at++ {
		next := bytes.Index(s.pending[at:], form)
		if next < 0 {
			return
		}
		at += next
		for marked = max(marked, at); marked < at+len(form); marked++ {
			s.hidden[marked] = true
		}
	}
}

// unfinishedAt returns where text ends in the beginning of form, or len(text).
func unfinishedAt(text, form []byte) int {
	for at := max(0, len(text)-len(form)+1); at < len(text); at++ {
		if bytes.HasPrefix(form, text[at:]) {
			return at
		}
	}
	return len(text)
}
