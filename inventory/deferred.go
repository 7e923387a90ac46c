package inventory

import (
	"strings"
	"sync"

	"github.com/okdup/okdup/inventory/internal/hostrange"
	"github.com/okdup/okdup/inventory/internal/shellwords"
)

// deferredLine is a faultless host line that is kept as text until a variable is asked for. Parsed,
// it takes about ten times the memory, which a listing needs for only one host at a time.
type deferredLine struct {
	text      string
	at        Position
	once      sync.Once
	variables scope
}

// deferLine drops the variables of the line that was just read, if they are all that its hosts have.
func (r *iniReader) deferLine(text string, hosts hostrange.Hosts) {
	for _, name := range hosts.Names {
		if r.hostsByName[name].sharedEntry != r.entries {
			return
		}
	}
	line := &deferredLine{text: text, at: r.at}
	for _, name := range hosts.Names {
		h := r.hostsByName[name]
		h.inline, h.deferred = nil, line
	}
}

// lineParser reads deferred lines. Each call reuses the memory of the last one's result.
type lineParser struct {
	words     []shellwords.Word
	storage   []variable
	variables scope
}

// parse cannot fail, since the line has been read before.
func (p *lineParser) parse(line *deferredLine) scope {
	p.words, _ = shellwords.Append(p.words[:0], line.text, true)
	assignments := p.words[1:]
	if len(p.storage) < len(assignments) {
		p.storage, p.variables = make([]variable, len(assignments)), make(scope, len(assignments))
	}
	clear(p.variables)
	for i, word := range assignments {
		v := &p.storage[i]
		v.name, v.raw, _ = strings.Cut(word.Text, "=")
		v.at, p.variables[v.name] = line.at, v
		_, _ = v.parse()
	}
	return p.variables
}

// inlineScope holds the variables of the host's lines, or of its entries in YAML.
func (h *Host) inlineScope() scope {
	line := h.deferred
	if line == nil {
		return h.inline
	}
	line.once.Do(func() { line.variables = new(lineParser).parse(line) })
	return line.variables
}
