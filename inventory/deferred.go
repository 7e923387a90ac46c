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
	r.scratch.free = true
	for _, name := range hosts.Names {
		h := r.hostsByName[name]
		h.inline, h.deferred = nil, line
	}
}

// lineParser holds the words and variables of one host line, in memory that the next may reuse.
type lineParser struct {
	words     []shellwords.Word
	storage   []variable
	variables scope
	// free is set once nothing needs the variables any more.
	free bool
}

// makeRoom empties the parser for a line with so many variables.
func (p *lineParser) makeRoom(count int) {
	// A short line that is kept must not hold on to the memory of a long one.
	if p.free && count <= len(p.storage) && len(p.storage) <= 2*count {
		clear(p.storage)
		clear(p.variables)
	} else {
		p.storage, p.variables = make([]variable, count), make(scope, count)
	}
	p.free = false
}

// parse cannot fail, since the line has been read before. Its result lasts until the next call.
func (p *lineParser) parse(line *deferredLine) scope {
	p.words, _ = shellwords.Append(p.words[:0], line.text, true)
	assignments := p.words[1:]
	p.makeRoom(len(assignments))
	for i, word := range assignments {
		v := &p.storage[i]
		v.name, v.raw, _ = strings.Cut(word.Text, "=")
		v.at, p.variables[v.name] = line.at, v
		_, _ = v.parse()
	}
	p.free = true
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
