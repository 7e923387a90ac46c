package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// NarrowWidth is that of the smallest terminal. Help is written for it, wherever it goes.
const NarrowWidth = 80

const (
	// program is how a command starts. Names that are also words of the prose need their verb.
	program = `(?:okdup (?:plan|apply|verify|rollback|updates|status|nodes|certs|approve|backup|restore|unlock|groups|diff|inventory|lab|check|explain)\b` +
		`|(?:ssh|ssh-keygen|yum|rpm) -\S*|yum history|oc|kubectl|systemctl|journalctl|etcdctl|master-logs|yum-complete-transaction)`
	// arguments end with their clause.
	arguments = `(?: (?:'[^']*'|"[^"]*"|[^ ;,]|[;,][^ ])+)+[;,]?`
)

var (
	// A command counts as one word, since the half before a line break would run by itself when it is pasted.
	word       = regexp.MustCompile(` *(?:'` + program + `[^']*'[^ ]*|"[^"]*"[^ ]*|` + program + arguments + `|[^ ]+)`)
	colourCode = regexp.MustCompile("\x1b\\[[0-9]+m")
)

// Say writes text for people. It is not for data, such as a diff, whose lines must stay whole.
func Say(w io.Writer, text string) error {
	_, err := io.WriteString(w, StyleOf(w).Wrap(text))
	return err
}

// Sayf is Say for a remark, whose loss is no reason to fail.
func Sayf(w io.Writer, format string, args ...any) {
	_ = Say(w, fmt.Sprintf(format, args...))
}

// Wrap breaks between words each line that is too long for the terminal, and indents the rest of it.
func (s Style) Wrap(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		depth := len(line) - len(strings.TrimLeft(line, " "))
		lines[i] = s.wrapLine(line, depth+2)
	}
	return strings.Join(lines, "\n")
}

// after is text behind a lead, with its further lines indented as far. It ends its last line.
func (s Style) after(lead, text string) string {
	depth := columns(lead)
	first, rest, more := strings.Cut(hang(text, spaces(depth)), "\n")
	text = s.wrapLine(lead+first, depth) + "\n"
	if more {
		text += s.Wrap(rest) + "\n"
	}
	return text
}

// Paragraph fills the narrowest terminal with a lead and then a text, whose further lines are indented as far.
func Paragraph(lead, text string) string {
	words := strings.Fields(text)
	for i := 1; i < len(words); i++ {
		words[i] = " " + words[i]
	}
	filled := fill(lead, words, columns(lead), NarrowWidth-1)
	return strings.TrimRight(filled, " ") + "\n"
}

func (s Style) wrapLine(line string, depth int) string {
	if s.fits(columns(line)) {
		return line
	}
	words := word.FindAllString(line, -1)
	// A question ends in a space.
	end := line[len(strings.TrimRight(line, " ")):]
	return fill("", words, depth, s.width) + end
}

// fill takes each word with the spaces before it. A word that fits on no line is left to the terminal.
func fill(lead string, words []string, depth, width int) string {
	var b strings.Builder
	b.WriteString(lead)
	column := columns(lead)
	for i, word := range words {
		if i > 0 && column > depth && column+columns(word) > width {
			word = strings.TrimLeft(word, " ")
			// A long path or command gives up some of its indent to fit.
			indent := min(depth, max(2, width-columns(word)))
			word = spaces(indent) + word
			b.WriteString("\n")
			column = 0
		}
		b.WriteString(word)
		column += columns(word)
	}
	return b.String()
}

// Repeating adds a reminder to a text whose start has left the screen.
func (s Style) Repeating(text, reminder string) string {
	if reminder == "" || !s.Scrolls(text) {
		return text
	}
	return text + "\n" + reminder
}

// Scrolls reports whether a text, and the shell's prompt after it, are taller than the terminal.
func (s Style) Scrolls(text string) bool {
	return s.height > 0 && strings.Count(s.Wrap(text), "\n") >= s.height
}

// clipped cuts a plain line that is too long. A width with no room for the dots cuts nothing.
func clipped(line string, width int) string {
	const dots = "..."
	letters := []rune(line)
	if width <= len(dots) || len(letters) <= width {
		return line
	}
	return string(letters[:width-len(dots)]) + dots
}

func (s Style) fits(width int) bool { return s.width == 0 || width <= s.width }

func columns(text string) int { return utf8.RuneCountInString(colourCode.ReplaceAllString(text, "")) }

func spaces(n int) string { return strings.Repeat(" ", n) }
