package hook

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const (
	keptLines   = 200
	reasonLines = 8
	longestLine = 2000
)

// lineWriter passes Ansible's output on line by line, and keeps its end.
type lineWriter struct {
	hide func(string) string
	// say may be nil.
	say     func(string)
	pending []byte
	kept    []string
}

// decoration matches the stars of a heading, and what a pause prints to clear its line.
var decoration = regexp.MustCompile(` \*{3,}$|\x1b\[[\rK]`)

func (w *lineWriter) Write(data []byte) (int, error) {
	w.pending = append(w.pending, data...)
	end := bytes.LastIndexByte(w.pending, '\n') + 1
	for line := range strings.Lines(string(w.pending[:end])) {
		line = strings.TrimRight(line, " \r\n")
		line = w.hide(decoration.ReplaceAllString(line, ""))
		if line == "" {
			continue
		}
		if len(line) > longestLine {
			line = strings.ToValidUTF8(line[:longestLine], "") + "..."
		}
		w.kept = append(w.kept[max(0, len(w.kept)-keptLines):], line)
		if w.say != nil {
			w.say(line)
		}
	}
	w.pending = w.pending[end:]
	return len(data), nil
}

var failureStart = regexp.MustCompile(`^(?:fatal|failed): |^\[?ERROR\b`)

// reason is the lines about the last failure. It stops before any quotation of a file, which may hold a secret.
func (w *lineWriter) reason() string {
	lines := w.kept[max(0, len(w.kept)-reasonLines):]
	for i, line := range w.kept {
		if failureStart.MatchString(line) {
			lines = w.kept[i:min(i+reasonLines, len(w.kept))]
		}
	}
	endsReason := func(line string) bool { return line == "PLAY RECAP" || strings.HasPrefix(line, "The offending line") }
	if end := slices.IndexFunc(lines, endsReason); end >= 0 {
		lines = lines[:end]
	}
	return strings.Join(append([]string{""}, lines...), "\n")
}
