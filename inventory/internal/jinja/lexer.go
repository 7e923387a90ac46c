package jinja

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenText
	tokenName
	tokenNumber
	tokenString
	// tokenSymbol is an operator, a bracket or the edge of a tag.
	tokenSymbol
)

type token struct {
	kind tokenKind
	text string
}

const (
	blanks    = " \t\r\n"
	maxTokens = 200_000
)

var (
	tagStart  = regexp.MustCompile(`\{[{%#]`)
	rawStart  = regexp.MustCompile(`^\{%-?\s*raw\s*(?:-%\}\s*|%\})`)
	rawEnd    = regexp.MustCompile(`(?:\s*\{%-|\{%)\s*endraw\s*(?:-%\}\s*|%\}\n?)`)
	tagToken  = regexp.MustCompile(`(?s)^(?:([A-Za-z_]\w*)|(\d+(?:\.\d+)?)|('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(\*\*|//|[=!<>]=|[-+*/%~|.,:=<>()\[\]{}]))`)
	indexOnly = regexp.MustCompile(`^()(\d+)`)
	escapes   = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\r`, "\r", `\'`, `'`, `\"`, `"`)
)

type lexer struct {
	rest   string
	tokens []token
}

func tokenize(source string) ([]token, error) {
	l := lexer{rest: source}
	for {
		at := tagStart.FindStringIndex(l.rest)
		if at == nil {
			return append(l.tokens, token{tokenText, l.rest}, token{kind: tokenEnd}), nil
		}
		text := l.rest[:at[0]]
		if strings.HasPrefix(l.rest[at[1]:], "-") {
			text = strings.TrimRight(text, blanks)
		}
		l.tokens = append(l.tokens, token{tokenText, text})
		l.rest = l.rest[at[0]:]
		if err := l.tag(); err != nil {
			return nil, err
		}
		if len(l.tokens) > maxTokens {
			return nil, errTooLong
		}
	}
}

func (l *lexer) tag() error {
	if start := rawStart.FindString(l.rest); start != "" {
		body := l.rest[len(start):]
		end := rawEnd.FindStringIndex(body)
		if end == nil {
			return errors.New("{% raw %} has no {% endraw %}")
		}
		l.tokens, l.rest = append(l.tokens, token{tokenText, body[:end[0]]}), body[end[1]:]
		return nil
	}
	opener := l.rest[:2]
	l.rest = strings.TrimPrefix(l.rest[2:], "-")
	switch opener {
	case "{{":
		return l.code(opener, "}}")
	case "{%":
		return l.code(opener, "%}")
	}
	end := strings.Index(l.rest, "#}")
	if end < 0 {
		return errors.New("{# has no #}")
	}
	l.rest = l.rest[len(strings.TrimSuffix(l.rest[:end], "-")):]
	l.close("#}")
	return nil
}

// close consumes the end of a tag, with the white space that it trims.
func (l *lexer) close(closer string) bool {
	if rest, ok := strings.CutPrefix(l.rest, "-"+closer); ok {
		l.rest = strings.TrimLeft(rest, blanks)
		return true
	}
	rest, ok := strings.CutPrefix(l.rest, closer)
	if ok && closer != "}}" {
		rest = strings.TrimPrefix(rest, "\n")
	}
	l.rest = rest
	return ok
}

func (l *lexer) code(opener, closer string) error {
	l.tokens = append(l.tokens, token{tokenSymbol, opener})
	for braces := 0; len(l.tokens) <= maxTokens; {
		l.rest = strings.TrimLeft(l.rest, blanks)
		if braces <= 0 && l.close(closer) {
			l.tokens = append(l.tokens, token{tokenSymbol, closer})
			return nil
		}
		match := tagToken.FindStringSubmatch(l.rest)
		switch {
		case l.rest == "":
			return fmt.Errorf("%s has no %s", opener, closer)
		case match == nil:
			return errors.New("the template holds an open quote or a character that Jinja does not allow")
		case match[2] != "" && l.tokens[len(l.tokens)-1] == token{tokenSymbol, "."}:
			match = indexOnly.FindStringSubmatch(l.rest) // a.0.1 is two indexes, not a float.
		}
		next := token{tokenSymbol, match[0]}
		switch {
		case match[1] != "":
			next.kind = tokenName
		case match[2] != "":
			next.kind = tokenNumber
		case match[3] != "":
			next = token{tokenString, match[0][1 : len(match[0])-1]}
			// Ansible keeps backslashes as written inside {{ }}.
			if opener == "{%" {
				next.text = escapes.Replace(next.text)
			}
		case next.text == "{":
			braces++
		case next.text == "}":
			braces--
		}
		l.tokens, l.rest = append(l.tokens, next), l.rest[len(match[0]):]
	}
	return errTooLong
}
