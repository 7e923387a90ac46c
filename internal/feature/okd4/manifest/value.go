package manifest

import (
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Value is a part of a document, with its line. The zero Value stands for an absent one, and answers every method.
type Value struct{ node *yaml.Node }

func valueOf(node *yaml.Node) Value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Value{node}
}

func (v Value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

// Exists is false for an absent value, and true for an explicit null.
func (v Value) Exists() bool { return v.node != nil }

// IsNull is true for an absent value too.
func (v Value) IsNull() bool { return v.node == nil || v.node.ShortTag() == "!!null" }

func (v Value) IsMap() bool    { return v.is(yaml.MappingNode) }
func (v Value) IsList() bool   { return v.is(yaml.SequenceNode) }
func (v Value) IsScalar() bool { return v.is(yaml.ScalarNode) }

// Line is where the value begins, or 0 if it is absent.
func (v Value) Line() int {
	if v.node == nil {
		return 0
	}
	return v.node.Line
}

// Text is a scalar as it was written, so that 4.10 stays 4.10, without the space around it. It is empty for anything else.
func (v Value) Text() string {
	if !v.IsScalar() || v.IsNull() {
		return ""
	}
	return strings.TrimSpace(v.node.Value)
}

// Get follows keys through maps. Of a repeated key the last counts, as it does for oc.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		var found Value
		for name, value := range v.Fields() {
			if name == key {
				found = value
			}
		}
		v = found
	}
	return v
}

// Fields yields a map's entries. One that overrides another, merged or repeated, comes after it.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) { v.fields(yield, nil) }
}

func (v Value) fields(yield func(string, Value) bool, merged map[Value]bool) bool {
	if !v.IsMap() {
		return true
	}
	pairs := v.node.Content
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i].Tag != "!!merge" {
			continue
		}
		if merged == nil {
			merged = map[Value]bool{v: true}
		}
		sources := append(valueOf(pairs[i+1]).Items(), valueOf(pairs[i+1]))
		for j := len(sources) - 1; j >= 0; j-- {
			if source := sources[j]; !merged[source] {
				if merged[source] = true; !source.fields(yield, merged) {
					return false
				}
			}
		}
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i].Tag != "!!merge" && !yield(valueOf(pairs[i]).node.Value, valueOf(pairs[i+1])) {
			return false
		}
	}
	return true
}

// Items is empty for anything but a list.
func (v Value) Items() []Value {
	if !v.IsList() {
		return nil
	}
	items := make([]Value, len(v.node.Content))
	for i, item := range v.node.Content {
		items[i] = valueOf(item)
	}
	return items
}

// Decode fills a Go value by its yaml tags. It refuses repeated keys, and aliases that loop or swell.
func (v Value) Decode(into any) error {
	if v.node == nil {
		return nil
	}
	return v.node.Decode(into)
}
