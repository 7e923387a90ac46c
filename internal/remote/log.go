package remote

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/okdup/okdup/internal/secret"
)

// Redactor hides secrets in the log and in errors.
type Redactor = secret.Redactor

// loggedOutputLimit is how much of one stream of one command the log keeps.
const loggedOutputLimit = 256 << 10

// logger writes whole entries, so those of different hosts never mix.
type logger struct {
	mu       sync.Mutex
	out      io.Writer
	redactor *Redactor
}

type entry struct {
	began          time.Time
	host           string
	action         string
	outcome        string
	stdout, stderr []byte
}

func (l *logger) write(entries ...entry) {
	if l.out == nil {
		return
	}
	var text bytes.Buffer
	for _, e := range entries {
		fmt.Fprintf(&text, "%s %s %s -> %s (%s)\n", e.began.UTC().Format("2006-01-02T15:04:05.000Z"),
			e.host, l.oneLine(e.action), l.oneLine(e.outcome), time.Since(e.began).Round(time.Millisecond))
		l.indent(&text, "    out| ", e.stdout)
		l.indent(&text, "    err| ", e.stderr)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// A full disk under the log must not stop an upgrade half way.
	_, _ = l.out.Write(text.Bytes())
}

func (l *logger) oneLine(text string) string {
	return strings.ReplaceAll(printable(l.redactor.Redact(text)), "\n", `\n`)
}

// indent redacts before it cuts or splits, which would disguise a secret.
func (l *logger) indent(text *bytes.Buffer, margin string, output []byte) {
	if len(output) == 0 {
		return
	}
	text.Grow(2 * min(len(output), loggedOutputLimit))
	clean := l.redactor.RedactOutput(string(output))
	if extra := len(clean) - loggedOutputLimit; extra > 0 {
		half := loggedOutputLimit / 2
		clean = fmt.Sprintf("%s\n[%d bytes left out]\n%s", clean[:half], extra, clean[half+extra:])
	}
	for line := range strings.Lines(clean) {
		text.WriteString(margin)
		text.WriteString(printable(strings.TrimRight(line, "\r\n")))
		text.WriteByte('\n')
	}
}

// printable keeps a host's control characters off the operator's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func outcomeOf(err error, success string) string {
	if err != nil {
		return "failed: " + err.Error()
	}
	return success
}
