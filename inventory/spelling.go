package inventory

import (
	"maps"
	"slices"
)

// unlisted holds the variables that ansible-inventory leaves out, because it sets them itself.
var unlisted = []string{
	"ansible_diff_mode", "ansible_facts", "ansible_forks", "ansible_inventory_sources", "ansible_limit",
	"ansible_playbook_python", "ansible_run_tags", "ansible_skip_tags", "ansible_verbosity", "ansible_version",
	"group_names", "groups", "inventory_dir", "inventory_file", "inventory_hostname", "inventory_hostname_short",
	"omit", "playbook_dir",
}

// spelling is some variables with their values as ListJSON writes them.
type spelling struct {
	// names is sorted, and may be shared.
	names []string
	// values holds the JSON of one after the other, and ends where each of them ends.
	values []byte
	ends   []int
}

func (s *spelling) value(i int) []byte {
	if i == 0 {
		return s.values[:s.ends[0]]
	}
	return s.values[s.ends[i-1]:s.ends[i]]
}

// size estimates the bytes that s takes.
func (s *spelling) size() int {
	const perName = 24
	return len(s.values) + perName*len(s.names)
}

// spell replaces what s holds with the variables of the scopes, in the same memory.
func (s *spelling) spell(valueOf func(name string) Value, scopes ...scope) {
	// Sorting is dear, and one host mostly has the names of the last.
	if !areAllNames(s.names, scopes) {
		s.names = listedNames(scopes)
	}
	s.values, s.ends = s.values[:0], s.ends[:0]
	for _, name := range s.names {
		s.values = valueOf(name).AppendJSON(s.values, listStyle(variableLevel))
		s.ends = append(s.ends, len(s.values))
	}
}

// clone outlasts the next spell.
func (s *spelling) clone() *spelling {
	return &spelling{s.names, slices.Clone(s.values), slices.Clone(s.ends)}
}

func areAllNames(names []string, scopes []scope) bool {
	count := 0
	for _, s := range scopes {
		count += len(s)
	}
	isUnset := func(name string) bool {
		return !slices.ContainsFunc(scopes, func(s scope) bool { return s[name] != nil })
	}
	return count == len(names) && !slices.ContainsFunc(names, isUnset)
}

func listedNames(scopes []scope) (names []string) {
	for _, s := range scopes {
		names = slices.AppendSeq(names, maps.Keys(s))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(unlisted, name) })
}

// appendMerged appends the variables as one object. Of two with the same name, the later one wins.
func appendMerged(b []byte, weakestFirst ...*spelling) []byte {
	next := make([]int, len(weakestFirst))
	b = append(b, '{')
	for count := 0; ; count++ {
		var name string
		var value []byte
		for i, s := range weakestFirst {
			if next[i] < len(s.names) && (value == nil || s.names[next[i]] <= name) {
				name, value = s.names[next[i]], s.value(next[i])
			}
		}
		if value == nil {
			return appendCloser(b, count, variableLevel-1)
		}
		b = appendKey(b, count, variableLevel, name)
		b = append(b, value...)
		for i, s := range weakestFirst {
			if next[i] < len(s.names) && s.names[next[i]] == name {
				next[i]++
			}
		}
	}
}
