package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Style colours text and fits it to a terminal. The zero Style is plain and breaks no line, for files and for grep.
type Style struct {
	colour        bool
	width, height int
	// flags are those of an Aimed writer.
	flags string
}

// StyleOf is the zero Style unless w is a terminal, or is Aimed.
func StyleOf(w io.Writer) Style {
	if aimed, is := w.(Aimed); is {
		style := StyleOf(aimed.Writer)
		style.flags = aimed.Flags
		return style
	}
	if !IsTerminal(w) {
		return Style{}
	}
	style := Style{colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	if width, height, err := term.GetSize(int(w.(*os.File).Fd())); err == nil {
		style.width = width
		style.height = height
	}
	return style
}

// IsTerminal says whether a person is watching w.
func IsTerminal(w io.Writer) bool {
	if aimed, is := w.(Aimed); is {
		return IsTerminal(aimed.Writer)
	}
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (s Style) Bold(text string) string   { return s.paint("1", text) }
func (s Style) Faint(text string) string  { return s.paint("2", text) }
func (s Style) Red(text string) string    { return s.paint("31", text) }
func (s Style) Green(text string) string  { return s.paint("32", text) }
func (s Style) Yellow(text string) string { return s.paint("33", text) }
func (s Style) Cyan(text string) string   { return s.paint("36", text) }

func (s Style) paint(code, text string) string {
	if !s.colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Diff colours a unified diff and puts indent before each of its lines.
func (s Style) Diff(unified, indent string) string {
	var b strings.Builder
	for line := range strings.Lines(Harmless(unified)) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			line = s.Bold(line)
		case strings.HasPrefix(line, "@@"):
			line = s.Cyan(line)
		case strings.HasPrefix(line, "-"):
			line = s.Red(line)
		case strings.HasPrefix(line, "+"):
			line = s.Green(line)
		}
		b.WriteString(indent + line + "\n")
	}
	return b.String()
}

// Harmless spells out whatever could steer a terminal or hide text in it: control and formatting
// characters other than newline and tab, and bytes that are not UTF-8.
func Harmless(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n' || r == '\t':
			b.WriteRune(r)
		case size == 1 && (r == utf8.RuneError || unicode.IsControl(r)):
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}

// JSON writes a document indented, with <, > and & left readable.
func JSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// Plural is "1 error" or "2 errors".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Names lists up to six names and counts the rest.
func Names(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", Names(names[:most-1]), len(names)-most+1)
	}
	return Harmless(strings.Join(names, ", "))
}

// Path shortens a path below the working directory.
func Path(path string) string {
	dir, err := os.Getwd()
	if err != nil || !filepath.IsAbs(path) {
		return path
	}
	if short, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}
