package inventory

import (
	"bufio"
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
	out := bufio.NewWriterSize(w, 64<<10)
	buffer := []byte("{\n    \"_meta\": {\n        \"hostvars\": {")
	hosts := slices.SortedFunc(slices.Values(inv.hosts), func(a, b *Host) int { return strings.Compare(a.Name, b.Name) })
	inForce := scope{}
	for i, h := range hosts {
		buffer = h.appendVariables(appendKey(buffer, i, 3, h.Name), inForce)
		if _, err := out.Write(buffer); err != nil {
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
	if _, err := out.Write(append(buffer, "\n}\n"...)); err != nil {
		return err
	}
	return out.Flush()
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

// appendVariables appends the host's variables as an object. inForce is scratch space.
func (h *Host) appendVariables(b []byte, inForce scope) []byte {
	clear(inForce)
	for _, s := range slices.Backward(slices.Collect(h.scopes())) {
		maps.Copy(inForce, s)
	}
	for _, name := range unlisted {
		delete(inForce, name)
	}
	names := slices.AppendSeq(make([]string, 0, len(inForce)), maps.Keys(inForce))
	slices.Sort(names)
	b = append(b, '{')
	for i, name := range names {
		b = h.stored(inForce[name]).AppendJSON(appendKey(b, i, 4, name), listStyle(4))
	}
	return appendCloser(b, len(names), 3)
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
