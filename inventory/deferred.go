package inventory

import (
	"strings"
	"sync"

	"github.com/okdup/okdup/inventory/internal/hostrange"
	"github.com/okdup/okdup/inventory/internal/shellwords"
)

// deferredLine is a faultless host line that is kept as text until a variable is asked for. Parsed,
// it takes about ten times the memory, which a listing does not need.
type deferredLine struct {
	text      string
	at        Position
	once      sync.Once
	variables scope
	// spelling may be set by Options.ForListing.
	spelling *spelling
}

// deferLine drops the variables of the line that was just read, if they are all that its hosts have.
func (r *iniReader) deferLine(text string, hosts hostrange.Hosts, variables scope) {
	for _, name := range hosts.Names {
		if r.hostsByName[name].sharedEntry != r.entries {
			return
		}
	}
	line := &deferredLine{text: text, at: r.at}
	if r.options.ForListing {
		line.spelling = r.scratch.spell(variables, len(text))
	}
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
	spelling  spelling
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

// spell returns nil where indentation multiplies the length of the line, as in deeply nested lists.
func (p *lineParser) spell(variables scope, length int) *spelling {
	const mostGrowth = 10
	p.spelling.spell(func(name string) Value { return variables[name].value }, variables)
	if len(p.spelling.values) > mostGrowth*length {
		return nil
	}
	return p.spelling.clone()
}

// parse cannot fail, since the line has been read before.
func (line *deferredLine) parse() {
	words, _ := shellwords.Split(line.text, true)
	assignments := words[1:]
	storage := make([]variable, len(assignments))
	line.variables = make(scope, len(assignments))
	for i, word := range assignments {
		v := &storage[i]
		v.name, v.raw, _ = strings.Cut(word.Text, "=")
		v.at = line.at
		_ = v.parse(&parsedValue{})
		line.variables[v.name] = v
	}
}

// inlineScope holds the variables of the host's lines, or of its entries in YAML.
func (h *Host) inlineScope() scope {
	line := h.deferred
	if line == nil {
		return h.inline
	}
	line.once.Do(line.parse)
	return line.variables
}
