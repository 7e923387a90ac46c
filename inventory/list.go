package inventory

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// variableLevel is how deeply a host's variables are nested in the listing.
const variableLevel = 4

func listStyle(level int) pyvalue.JSONStyle {
	return pyvalue.JSONStyle{Indent: 4, SortKeys: true, Level: level}
}

// ListJSON writes what `ansible-inventory --list` prints: the groups, and each host's variables with
// their templates unexpanded. Secrets are not hidden.
func (inv *Inventory) ListJSON(w io.Writer) error {
	const writeSize = 64 << 10
	buffer := []byte("{\n    \"_meta\": {\n        \"hostvars\": {")
	hosts := slices.SortedFunc(slices.Values(inv.hosts), func(a, b *Host) int { return strings.Compare(a.Name, b.Name) })
	var l lister
	for i, h := range hosts {
		if buffer = l.appendVariables(appendKey(buffer, i, 3, h.Name), h); len(buffer) < writeSize {
			continue
		}
		if _, err := w.Write(buffer); err != nil {
			return err
		}
		buffer = buffer[:0]
	}
	buffer = append(appendCloser(buffer, len(hosts), 2), "\n    }"...)
	for _, name := range slices.Sorted(maps.Keys(inv.groupByName)) {
		if name != "_meta" {
			buffer = inv.groupByName[name].listing().AppendJSON(appendKey(buffer, 1, 1, name), listStyle(1))
		}
	}
	_, err := w.Write(append(buffer, "\n}\n"...))
	return err
}

// VariablesJSON is the host's part of ListJSON.
func (h *Host) VariablesJSON() []byte { return new(lister).appendVariables(nil, h) }

const indentation = "\n                "

func appendKey(b []byte, index, level int, key string) []byte {
	if index > 0 {
		b = append(b, ',')
	}
	return append(pyvalue.AppendJSONString(append(b, indentation[:1+4*level]...), key), ": "...)
}

func appendCloser(b []byte, keys, level int) []byte {
	if keys > 0 {
		b = append(b, indentation[:1+4*level]...)
	}
	return append(b, '}')
}

// lister spells hosts' variables. What hosts have from the same groups, it sorts and spells once.
type lister struct {
	inherited map[*lineage]*spelling
	// size counts the bytes in inherited.
	size int
	// own is of the last host.
	own spelling
}

// appendVariables appends the host's variables as an object.
func (l *lister) appendVariables(b []byte, h *Host) []byte {
	inherited := l.inheritedBy(h)
	// Merging a dict takes the value itself.
	if line := h.deferred; line != nil && line.spelling != nil && !h.inventory.config.mergeDicts {
		l.own.spell(h.listedValue, h.files, h.inventory.extra)
		return appendMerged(b, inherited, line.spelling, &l.own)
	}
	l.own.spell(h.listedValue, h.files, h.inlineScope())
	return appendMerged(b, inherited, &l.own)
}

func (h *Host) listedValue(name string) Value { return h.stored(h.find(name)) }

// inheritedBy spells the variables that the host would have without any of its own.
func (l *lister) inheritedBy(h *Host) *spelling {
	// Each host may be in groups of its own.
	const mostKept = 4 << 20
	if variables, known := l.inherited[h.lineage]; known {
		return variables
	}
	if l.inherited == nil || l.size > mostKept {
		l.inherited, l.size = map[*lineage]*spelling{}, 0
	}
	bare := h.bare()
	variables := &spelling{}
	variables.spell(bare.listedValue, slices.Collect(bare.scopes())...)
	l.inherited[h.lineage] = variables
	l.size += variables.size()
	return variables
}

func (g *group) listing() Value {
	listing := pyvalue.NewDict()
	add := func(key string, names []string) {
		if slices.Sort(names); len(names) > 0 {
			listing = listing.With(key, pyvalue.NewStrings(names))
		}
	}
	var children []string
	for _, child := range g.children {
		children = append(children, child.name)
	}
	if add("children", children); g.name != groupAll {
		add("hosts", hostNames(g.hosts))
	}
	return listing
}
