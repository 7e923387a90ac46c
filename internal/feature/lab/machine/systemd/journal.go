package systemd

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

const maxJournalLines = 2000

type journal struct {
	mu      sync.Mutex
	entries []entry
}

type entry struct {
	at           time.Time
	source, text string
}

type journalWriter struct {
	journal *journal
	source  string
}

func (j *journal) writer(source string) io.Writer { return journalWriter{j, source} }

func (w journalWriter) Write(data []byte) (int, error) {
	j := w.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	for line := range strings.Lines(string(data)) {
		j.entries = append(j.entries, entry{time.Now(), w.source, strings.TrimSuffix(line, "\n")})
	}
	j.entries = j.entries[max(0, len(j.entries)-maxJournalLines):]
	return len(data), nil
}

func (m *Manager) entries(names ...string) []entry {
	var all []entry
	for _, name := range names {
		u, _ := m.unit(name)
		u.journal.mu.Lock()
		all = append(all, u.journal.entries...)
		u.journal.mu.Unlock()
	}
	slices.SortStableFunc(all, func(a, b entry) int { return a.at.Compare(b.at) })
	return all
}

// Journal returns what a unit and systemd have logged about it.
func (m *Manager) Journal(name string) string {
	var text strings.Builder
	for _, e := range m.entries(name) {
		text.WriteString(e.text + "\n")
	}
	return text.String()
}

func (m *Manager) journalctl(p *proc.Process) int {
	o, err := getopt.Parse(p.Args[1:], "u|unit= n|lines= o|output= no-pager q|quiet l|full a|all b|boot x|catalog e|pager-end r|reverse")
	if err != nil {
		return p.Fail(1, "%v", err)
	}
	names := o.Values("u")
	if names == nil {
		names = m.Units()
	}
	entries := m.entries(names...)
	if lines := o.Or("n", "all"); lines != "all" {
		count, err := strconv.Atoi(lines)
		if err != nil || count < 0 {
			return p.Complain(1, "Failed to parse lines '%s'", lines)
		}
		entries = entries[max(0, len(entries)-count):]
	}
	layout, known := map[string]string{"short": "Jan 02 15:04:05", "short-iso": "2006-01-02T15:04:05-0700", "cat": ""}[cmp.Or(o.Value("o"), "short")]
	if !known {
		return p.Complain(1, "Unknown output format '%s'.", o.Value("o"))
	}
	if o.Has("r") {
		slices.Reverse(entries)
	}
	if !o.Has("q") && layout != "" {
		if len(entries) == 0 {
			p.Println("-- No entries --")
			return 0
		}
		p.Printf("-- Logs begin at %s, end at %s. --\n", timestamp(entries[0].at), timestamp(time.Now()))
	}
	for _, e := range entries {
		if layout != "" {
			p.Printf("%s %s %s: ", e.at.UTC().Format(layout), m.kernel.Hostname, e.source)
		}
		p.Println(e.text)
	}
	return 0
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("Mon 2006-01-02 15:04:05 MST")
}
