package compat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Rule says what kind of change it is.
type Rule string

// The rules of the first block break the promise.
const (
	Removed  Rule = "field-removed"
	Retyped  Rule = "field-type"
	Required Rule = "field-required"
	Narrowed Rule = "field-narrowed"
	Default  Rule = "field-default"

	// Unknown is a change that no rule covers.
	Unknown Rule = "unknown"

	Added    Rule = "added"
	Optional Rule = "optional"
	Widened  Rule = "widened"
)

// Breaks reports whether something that worked with the old schema can fail with the new one.
func (r Rule) Breaks() bool {
	return slices.Contains([]Rule{Removed, Retyped, Required, Narrowed, Default}, r)
}

// Change is one difference of two schemas.
type Change struct {
	Rule Rule
	// Path is like spec.ports[].name, with * for a map's values. It is empty for the whole.
	Path string
	// What goes on from the path, as in "is removed".
	What string
	// Line is in the old schema if the rule is Removed, and otherwise in the new one.
	Line int
}

func (c Change) String() string { return cmp.Or(c.Path, "the object") + " " + c.What }

// Compare lists every difference, but for descriptions and the order of lists.
func Compare(old, next *Schema) []Change {
	var changes []Change
	comparison{"", old, next, &changes}.all()
	return changes
}

// comparison is of one place in both schemas.
type comparison struct {
	path      string
	old, next *Schema
	changes   *[]Change
}

func (c comparison) note(rule Rule, keyword, format string, args ...any) {
	*c.changes = append(*c.changes, Change{rule, c.path, fmt.Sprintf(format, args...), cmp.Or(c.next.lines[keyword], c.next.line)})
}

func (c comparison) field(name string) string { return strings.TrimPrefix(c.path+"."+name, ".") }

func (c comparison) all() {
	if !slices.Equal(c.old.types, c.next.types) {
		c.note(Retyped, "type", "changes its type from %s to %s", c.old.typeName(), c.next.typeName())
		if len(c.old.types) > 0 {
			// What is inside belongs to the old type.
			return
		}
	}
	c.enum()
	c.bounds()
	c.flags()
	c.rules()
	c.others()
	c.properties()
	c.elements()
}

func (s *Schema) typeName() string { return cmp.Or(strings.Join(s.types, " or "), "any") }

func (c comparison) properties() {
	for _, name := range union(c.old.properties, c.next.properties) {
		old, next := c.old.properties[name], c.next.properties[name]
		switch {
		case c.path == "" && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) && c.old.flags[embedded] && old.bare() && next.bare():
			// The server knows these, whether or not the schema names them.
		case next == nil:
			*c.changes = append(*c.changes, Change{Removed, c.field(name), "is removed", old.line})
		case old != nil:
			comparison{c.field(name), old, next, c.changes}.all()
		case c.old.keepsAnything() && !next.takesAnyValue() && !slices.Contains(c.next.required, name):
			// A stored object may have the field already.
			*c.changes = append(*c.changes, Change{Unknown, c.field(name), "gains a schema, where any value was kept", next.line})
		case !slices.Contains(c.next.required, name):
			*c.changes = append(*c.changes, Change{Added, c.field(name), "is added", next.line})
		}
	}
	for _, name := range missing(c.next.required, c.old.required) {
		what := "becomes required"
		if c.old.properties[name] == nil && c.next.properties[name] != nil {
			what = "is added, and required"
		}
		*c.changes = append(*c.changes, Change{Required, c.field(name), what, c.next.lines["required"]})
	}
	for _, name := range missing(c.old.required, c.next.required) {
		if c.next.properties[name] != nil || c.old.properties[name] == nil {
			*c.changes = append(*c.changes, Change{Optional, c.field(name), "is no longer required", c.next.line})
		}
	}
}

// bare is true for no schema, and for one that names a type at most.
func (s *Schema) bare() bool {
	return s == nil || !slices.ContainsFunc(slices.Collect(maps.Keys(s.lines)), func(key string) bool { return key != "type" })
}

func (s *Schema) keepsAnything() bool { return s.flags[preserves] || s.flags[additional] }

func (s *Schema) takesAnyValue() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(s.lines)), func(key string) bool { return key != preserves && key != nullable })
}

func (c comparison) elements() {
	switch old, next := c.old.items, c.next.items; {
	case old != nil && next != nil:
		comparison{c.path + "[]", old, next, c.changes}.all()
	case next != nil && len(next.lines) > 0:
		c.note(Narrowed, "items", "gains a schema for its items")
	case old != nil:
		c.note(Unknown, "items", "loses the schema of its items")
	}
	switch old, next := c.old.values, c.next.values; {
	case old != nil && next != nil:
		comparison{c.field("*"), old, next, c.changes}.all()
	case old != nil && c.next.keepsAnything():
		c.note(Widened, additional, "takes values of any type")
	case old != nil:
		*c.changes = append(*c.changes, Change{Removed, c.field("*"), "is removed: the object is no longer a map", old.line})
	case next != nil && c.old.keepsAnything():
		c.note(Narrowed, additional, "gains a schema for its values")
	case next != nil:
		c.note(Added, additional, "takes keys of any name")
	case c.old.keepsAnything() && !c.next.keepsAnything():
		c.note(Narrowed, preserves, "no longer keeps the fields that its schema does not name")
	case !c.old.flags[closed] && c.next.flags[closed]:
		c.note(Narrowed, additional, "refuses the fields that its schema does not name")
	case !c.old.keepsAnything() && c.next.keepsAnything(), c.old.flags[closed] && !c.next.flags[closed]:
		c.note(Widened, preserves, "takes fields that its schema does not name")
	}
}

func (c comparison) enum() {
	old, next := c.old.enum, c.next.enum
	switch {
	case old == nil && next != nil:
		c.note(Narrowed, "enum", "gains an enum, and takes only %s", strings.Join(next, ", "))
	case old != nil && next == nil:
		c.note(Widened, "enum", "loses its enum")
	default:
		if gone := missing(old, next); gone != nil {
			c.note(Narrowed, "enum", "loses %s from its enum", strings.Join(gone, ", "))
		}
		if added := missing(next, old); added != nil {
			c.note(Widened, "enum", "gains %s in its enum", strings.Join(added, ", "))
		}
	}
}

func (c comparison) bounds() {
	for _, key := range union(c.old.bounds, c.next.bounds) {
		switch old, next := c.old.bounds[key], c.next.bounds[key]; {
		case old == nil:
			c.note(Narrowed, key, "gains a %s of %s", key, next.Text('f', -1))
		case next == nil:
			c.note(Widened, key, "loses its %s", key)
		case old.Cmp(next) != 0:
			rule := Widened
			if old.Cmp(next) > 0 == slices.Contains(upperBounds, key) {
				rule = Narrowed
			}
			c.note(rule, key, "changes its %s from %s to %s", key, old.Text('f', -1), next.Text('f', -1))
		}
	}
}

func (c comparison) flags() {
	judge := func(key string, whenSet, whenCleared Rule) {
		if old, next := c.old.flags[key], c.next.flags[key]; next && !old {
			c.note(whenSet, key, "gains %s", key)
		} else if old && !next {
			c.note(whenCleared, key, "loses %s", key)
		}
	}
	judge(nullable, Widened, Narrowed)
	judge(embedded, Unknown, Unknown)
	for _, key := range narrowingFlags {
		judge(key, Narrowed, Widened)
	}
}

func (c comparison) rules() {
	for _, rule := range missing(c.next.rules, c.old.rules) {
		c.note(Narrowed, validations, "gains the validation rule %s", rule)
	}
	for _, rule := range missing(c.old.rules, c.next.rules) {
		c.note(Widened, validations, "loses the validation rule %s", rule)
	}
}

func (c comparison) others() {
	for _, key := range union(c.old.other, c.next.other) {
		old, next := c.old.other[key], c.next.other[key]
		if old == next || key == listKeys && c.old.other[listType] != c.next.other[listType] {
			continue
		}
		rule := Unknown
		switch {
		case key == "default":
			rule = Default
		case (key == "pattern" || key == "format") && next == "", key == "format" && old == `"int32"` && next == `"int64"`:
			rule = Widened
		case key == "pattern", key == "format", key == listType && next != "":
			rule = Narrowed
		case key == mapType:
			// It says how server-side apply merges, and refuses no value.
			rule = Widened
		}
		switch {
		case old == "":
			c.note(rule, key, "gains the %s %.200s", key, next)
		case next == "":
			c.note(rule, key, "loses the %s %.200s", key, old)
		default:
			c.note(rule, key, "changes its %s from %.200s to %.200s", key, old, next)
		}
	}
}

// union lists the keys of both, sorted.
func union[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// missing lists, once each, what all has and some lacks.
func missing(all, some []string) []string {
	seen := make(map[string]bool, len(some))
	for _, item := range some {
		seen[item] = true
	}
	var lacking []string
	for _, item := range all {
		if !seen[item] {
			seen[item], lacking = true, append(lacking, item)
		}
	}
	return lacking
}
