package inventory

import (
	"fmt"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory/internal/jinja"
)

// variable is one assignment. Every host that it applies to shares it.
type variable struct {
	name  string
	value Value
	// raw is the text after the = of an INI line, less the quotes that a host line loses.
	raw string
	at  Position
	// uses gathers how the variable was read for a host on which it is the one in force.
	uses atomic.Uint32
	// replaced is the assignment of the same scope that this one overrides.
	replaced *variable
}

// use says how a variable was read, since a mistake may harm one reading and not another.
type use uint32

const (
	// useAny is part of every read.
	useAny use = 1 << iota
	// useNumber takes a number at Ansible's value, not as it was written.
	useNumber
	// useUnconverted takes text that spells a list or dict as text.
	useUnconverted
)

func (v *variable) mark(how use) {
	if !v.usedAs(how) {
		v.uses.Or(uint32(how))
	}
}

func (v *variable) usedAs(how use) bool { return use(v.uses.Load())&how == how }

// scope is the variables of one group or host from one kind of source.
type scope map[string]*variable

// assign puts v in the scope, and notes if it contradicts what it replaces in the same file.
func (l *loader) assign(s scope, v *variable) {
	if old := s[v.name]; old != nil && old.at.File == v.at.File && isName(v.name) && !sameMeaning(old.value, v.value) {
		earlier := fmt.Sprintf("at line %d", old.at.Line)
		if old.at == v.at {
			earlier = "earlier on this line"
		}
		l.noteValue(v, useAny, checkSetTwice,
			fmt.Sprintf("%s is also set %s, to another value; Ansible silently takes the later one", v.name, earlier),
			fmt.Sprintf("Keep one of the two. To keep what Ansible did, remove the one %s.", earlier))
	}
	s[v.name] = v
}

// override puts v in the scope, where a later file or -e is meant to replace an earlier one.
func override(s scope, v *variable) {
	v.replaced, s[v.name] = s[v.name], v
}

// sameMeaning also takes 8443 and "8443", or yes and True, for the same.
func sameMeaning(a, b Value) bool {
	truthA, isBoolA := parseBool(a)
	truthB, isBoolB := parseBool(b)
	return a.Equal(b) || a.Written() == b.Written() || isBoolA && isBoolB && truthA == truthB
}

// parseBool reads Ansible's words for true and false.
func parseBool(v Value) (truth, ok bool) {
	switch strings.ToLower(strings.TrimSpace(v.String())) {
	case "true", "yes", "on", "1", "y", "t":
		return true, true
	case "false", "no", "off", "0", "n", "f":
		return false, true
	}
	return false, false
}

// scopes yields the scopes that apply to the host, strongest first.
func (h *Host) scopes() iter.Seq[scope] {
	return func(yield func(scope) bool) {
		if !yield(h.inventory.extra) || !yield(h.files) || !yield(h.inlineScope()) {
			return
		}
		groups := h.lineage.groups
		// A later folder's group_vars beat an earlier one's for any group but all, which is groups[0].
		for _, rank := range [][]*group{groups[1:], groups[:1]} {
			for dir := len(h.inventory.varsDirs) - 1; dir >= 0; dir-- {
				for i := len(rank) - 1; i >= 0; i-- {
					if !yield(rank[i].files[dir]) {
						return
					}
				}
			}
		}
		for i := len(groups) - 1; i >= 0; i-- {
			if !yield(groups[i].inline) {
				return
			}
		}
	}
}

// find returns the assignment that is in force for the host, or nil.
func (h *Host) find(name string) *variable {
	for s := range h.scopes() {
		if v := s[name]; v != nil {
			return v
		}
	}
	return nil
}

// stored is the value of the assignment in force, laid over weaker dicts if ansible.cfg says to merge.
func (h *Host) stored(v *variable) Value {
	value := v.value
	if !h.inventory.config.mergeDicts || value.Kind() != pyvalue.Dict {
		return value
	}
	for s := range h.scopes() {
		for weaker := s[v.name]; weaker != nil; weaker = weaker.replaced {
			if weaker.value.Kind() != pyvalue.Dict {
				return value
			}
			value = jinja.Merge(weaker.value, value)
		}
	}
	return value
}

// isName reports whether Ansible allows text as the name of a variable.
func isName(text string) bool {
	for i, c := range []byte(text) {
		if letter := c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && c != '_' && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return text != ""
}
