// Package shellwords splits a line as Python 2's shlex does. Unlike a shell, and unlike the Go
// libraries for this, it ends the line at a # in the middle of a word.
package shellwords

import (
	"errors"
	"strings"
)

// Reasons that a line cannot be split.
var (
	ErrOpenQuote = errors.New("a quote is not closed")
	ErrBackslash = errors.New("the line ends with a backslash")
)

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// Word is one word of a line.
type Word struct {
	// Text has lost its quotes and backslashes.
	Text string
	// Source is the word as written.
	Source string
	// Cut is the rest of the line, from its #, if a comment starts inside this word.
	Cut string
}

// Split returns the words of a line. With comments, an unquoted # ends it.
func Split(line string, comments bool) ([]Word, error) { return Append(nil, line, comments) }

// Append is Split that adds to words.
func Append(words []Word, line string, comments bool) ([]Word, error) {
	for {
		for line != "" && isBlank(line[0]) {
			line = line[1:]
		}
		if line == "" || comments && line[0] == '#' {
			return words, nil
		}
		word, err := firstWord(line, comments)
		if err != nil {
			return nil, err
		}
		if line = line[len(word.Source):]; strings.HasPrefix(line, "#") {
			word.Cut = line
		}
		words = append(words, word)
	}
}

func firstWord(line string, comments bool) (Word, error) {
	var quote byte
	text := make([]byte, 0, 128)
	// Text from line[copied:] is not in text yet; a plain word is never copied.
	copied, end := 0, 0
	drop := func() {
		text = append(text, line[copied:end]...)
		copied = end + 1
	}
scan:
	for ; end < len(line); end++ {
		switch c := line[end]; {
		case c > '\'' && c != '\\':
			// Most bytes mean nothing here.
		case quote != 0 && c == quote:
			quote = 0
			drop()
		case c == '\\' && quote != '\'':
			if end+1 == len(line) {
				return Word{}, ErrBackslash
			}
			if next := line[end+1]; quote == 0 || next == '"' || next == '\\' {
				drop()
			}
			end++
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
			drop()
		case isBlank(c) || comments && c == '#':
			break scan
		}
	}
	if quote != 0 {
		return Word{}, ErrOpenQuote
	}
	word := Word{Text: line[:end], Source: line[:end]}
	if copied > 0 {
		word.Text = string(append(text, line[copied:end]...))
	}
	return word, nil
}

// Quote writes text as one word, in the quotes that need the fewest backslashes.
func Quote(text string) string {
	if strings.Contains(text, `"`) && !strings.Contains(text, "'") {
		return "'" + text + "'"
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
