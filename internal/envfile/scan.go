package envfile

import (
	"regexp"
	"strings"
)

// This file follows systemd 219, the one of EL7. Unlike a shell and later versions, it takes a
// backslash for an escape everywhere: in single quotes, and at the end of a comment too.

const (
	blanks   = " \t"
	lineEnds = "\r\n"
)

var validKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// statement is one logical line. Its key is empty if it assigns nothing.
type statement struct {
	text, key, value string
	// open is set if the file ends inside a quote or an escape, which would swallow a line added after it.
	open bool
}

type scanner struct {
	text string
	at   int
	open bool
}

func (s *scanner) more() bool { return s.at < len(s.text) }

func (s *scanner) atOneOf(set string) bool {
	return s.more() && strings.IndexByte(set, s.text[s.at]) >= 0
}

func (s *scanner) skipBlanks() {
	for s.atOneOf(blanks) {
		s.at++
	}
}

func (s *scanner) statement() statement {
	start := s.at
	var key, value string
	if s.skipBlanks(); s.atOneOf("#;") {
		s.until(lineEnds)
	} else {
		key, value = s.assignment()
	}
	if strings.HasPrefix(s.text[s.at:], "\r\n") {
		s.at++
	}
	s.at = min(s.at+1, len(s.text))
	if !validKey.MatchString(key) {
		key, value = "", ""
	}
	return statement{s.text[start:s.at], key, value, s.open}
}

func (s *scanner) assignment() (key, value string) {
	start := s.at
	// systemd takes the first byte for part of the key, even if it is "=".
	for s.more() && !s.atOneOf(lineEnds) && (s.at == start || !s.atOneOf("=")) {
		s.at++
	}
	if !s.atOneOf("=") {
		return "", ""
	}
	key = strings.TrimRight(s.text[start:s.at], blanks)
	s.at++
	var joined strings.Builder
	for s.skipBlanks(); s.atOneOf(`"'`); s.skipBlanks() {
		s.at++
		quoted, _ := s.until(s.text[s.at-1 : s.at])
		joined.WriteString(quoted)
		s.open = s.open || !s.more()
		s.at = min(s.at+1, len(s.text))
	}
	rest, escaped := s.until(lineEnds)
	return key, joined.String() + rest[:escaped] + strings.TrimRight(rest[escaped:], blanks)
}

// until reads up to an unescaped byte of stops. It also returns where in the text its last escape ends.
func (s *scanner) until(stops string) (text string, escaped int) {
	var out []byte
	for ; s.more() && !s.atOneOf(stops); s.at++ {
		if !s.atOneOf(`\`) {
			out = append(out, s.text[s.at])
			continue
		}
		if s.at++; !s.more() {
			s.open = true
			return string(out), len(out)
		}
		if !s.atOneOf(lineEnds) {
			out = append(out, s.text[s.at])
		}
		escaped = len(out)
		s.open = s.open || s.at == len(s.text)-1 && s.atOneOf(lineEnds)
	}
	return string(out), escaped
}
