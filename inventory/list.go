package inventory

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// unlisted holds the variables that ansible-inventory leaves out, because it sets them itself.
var unlisted = []string{
	"ansible_diff_mode", "ansible_facts", "ansible_forks", "ansible_inventory_sources", "ansible_limit",
	"ansible_playbook_python", "ansible_run_tags", "ansible_skip_tags", "ansible_verbosity", "ansible_version",
	"group_names", "groups", "inventory_dir", "inventory_file", "inventory_hostname", "inventory_hostname_short",
	"omit", "playbook_dir",
}

func listStyle(level int) pyvalue.JSONStyle {
	return pyvalue.JSONStyle{Indent: 4, SortKeys: true, Level: level}
}

// ListJSON writes what `ansible-inventory --list` prints: the groups, and each host's variables with
// their templates unexpanded. Secrets are not hidden. It holds one host's text at a time.
func (inv *Inventory) ListJSON(w io.Writer) error {
	const writeSize = 64 << 10
	buffer := []byte("{\n    \"_meta\": {\n        \"hostvars\": {")
	hosts := slices.SortedFunc(slices.Values(inv.hosts), func(a, b *Host) int { return strings.Compare(a.Name, b.Name) })
	l := lister{inherited: map[*lineage][]listedVariable{}}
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
	inherited map[*lineage][]listedVariable
	// size counts the bytes in inherited.
	size int
	// own holds the sorted names of the last host's own variables.
	own []string
	// line is the last deferred line, and parsed its variables.
	line   *deferredLine
	parsed scope
	parser lineParser
}

type listedVariable struct {
	name string
	text []byte
}

// appendVariables appends the host's variables as an object.
func (l *lister) appendVariables(b []byte, h *Host) []byte {
	h = l.withLineParsed(h)
	inherited, own := l.inheritedBy(h), l.ownNames(h)
	b = append(b, '{')
	count := 0
	for ; len(inherited)+len(own) > 0; count++ {
		if count > 0 {
			b = append(b, ',')
		}
		if len(own) == 0 || len(inherited) > 0 && inherited[0].name < own[0] {
			b, inherited = append(b, inherited[0].text...), inherited[1:]
			continue
		}
		if len(inherited) > 0 && inherited[0].name == own[0] {
			inherited = inherited[1:]
		}
		b, own = h.appendVariable(b, own[0]), own[1:]
	}
	return appendCloser(b, count, 3)
}

// withLineParsed is a view of the host that lasts until the next one, and leaves its line deferred.
func (l *lister) withLineParsed(h *Host) *Host {
	if h.deferred == nil {
		return h
	} else if h.deferred != l.line {
		l.line, l.parsed = h.deferred, l.parser.parse(h.deferred)
	}
	view := *h
	view.inline, view.deferred = l.parsed, nil
	return &view
}

func (h *Host) appendVariable(b []byte, name string) []byte {
	return h.stored(h.find(name)).AppendJSON(appendKey(b, 0, 4, name), listStyle(4))
}

// inheritedBy lists, by name, the variables that the host would have without any of its own.
func (l *lister) inheritedBy(h *Host) []listedVariable {
	// Each host may be in groups of its own.
	const mostKept = 4 << 20
	variables, known := l.inherited[h.lineage]
	if known {
		return variables
	} else if l.size > mostKept {
		l.inherited, l.size = map[*lineage][]listedVariable{}, 0
	}
	bare := &Host{inventory: h.inventory, lineage: h.lineage}
	for _, name := range listedNames(slices.Collect(bare.scopes())...) {
		text := bare.appendVariable(nil, name)
		variables, l.size = append(variables, listedVariable{name, text}), l.size+cap(text)
	}
	l.inherited[h.lineage] = variables
	return variables
}

// ownNames sorts only if the host has other names than the last one, which is rare.
func (l *lister) ownNames(h *Host) []string {
	lacks := func(name string) bool { return h.inline[name] == nil && h.files[name] == nil }
	if len(l.own) != len(h.inline)+len(h.files) || slices.ContainsFunc(l.own, lacks) {
		l.own = listedNames(h.inline, h.files)
	}
	return l.own
}

func listedNames(scopes ...scope) (names []string) {
	for _, s := range scopes {
		names = slices.AppendSeq(names, maps.Keys(s))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(unlisted, name) })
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
