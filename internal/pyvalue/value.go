// Package pyvalue models the Python 2 values that Ansible's variables hold, and reads them from
// Python literals, YAML 1.1 and JSON.
package pyvalue

import (
	"iter"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
)

// MaxDepth is how deeply lists and dicts may nest in anything that is parsed.
const MaxDepth = 100

// Kind is a value's Python type.
type Kind uint8

// The kinds of value. A Vault is text that Ansible Vault encrypted.
const (
	None Kind = iota
	Bool
	Int
	Float
	String
	List
	Tuple
	Dict
	Vault
)

func (k Kind) String() string {
	return [...]string{"null", "boolean", "integer", "float", "string", "list", "tuple", "dict", "encrypted value"}[k]
}

// Value is an immutable Python value, cheap to copy. The zero Value is None.
type Value struct {
	kind Kind
	// unsafe marks a string that must not be read as a template.
	unsafe bool
	// line is where a key or scalar of a document starts.
	line int32
	// bits holds a boolean, a small integer or a float.
	bits uint64
	// text holds a string, or a number or boolean as its author wrote it.
	text string
	more *compound
}

type compound struct {
	items []Value
	keys  []Value
	// index finds the keys of a large dict.
	index map[string]int
	// huge is an integer beyond 64 bits.
	huge *big.Int
	// size and depth count what is nested inside, with shared parts counted each time.
	size, depth int
	// holdsTuple is set if a tuple is nested anywhere inside.
	holdsTuple bool
}

// Entry is one key of a dict and its value.
type Entry struct{ Key, Value Value }

// NewBool returns True or False.
func NewBool(b bool) Value {
	if b {
		return Value{kind: Bool, bits: 1}
	}
	return Value{kind: Bool}
}

// NewInt returns an integer.
func NewInt(n int64) Value { return Value{kind: Int, bits: uint64(n)} }

// NewBigInt returns an integer of any size. It keeps n.
func NewBigInt(n *big.Int) Value {
	if n.IsInt64() {
		return NewInt(n.Int64())
	}
	return Value{kind: Int, more: &compound{huge: n}}
}

// NewFloat returns a float.
func NewFloat(f float64) Value { return Value{kind: Float, bits: math.Float64bits(f)} }

// NewString returns a string.
func NewString(s string) Value { return Value{kind: String, text: s} }

// NewList returns a list. It keeps items.
func NewList(items ...Value) Value { return Value{kind: List, more: measured(&compound{items: items})} }

// NewTuple returns a tuple. It keeps items.
func NewTuple(items ...Value) Value {
	return Value{kind: Tuple, more: measured(&compound{items: items})}
}

// NewStrings returns a list of strings.
func NewStrings(texts []string) Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = NewString(text)
	}
	return NewList(items...)
}

// NewDict returns a dict in the order given. A repeated key keeps its first place and its last value.
func NewDict(entries ...Entry) Value {
	n := len(entries)
	room := make([]Value, 2*n)
	c := &compound{keys: room[:0:n], items: room[n:n]}
	if len(entries) > 8 {
		c.index = make(map[string]int, len(entries))
	}
	for _, e := range entries {
		if i := c.find(e.Key); i >= 0 {
			c.keys[i].line, c.items[i] = e.Key.line, e.Value
			continue
		}
		if c.index != nil {
			c.index[e.Key.Identity()] = len(c.keys)
		}
		c.keys, c.items = append(c.keys, e.Key), append(c.items, e.Value)
	}
	return Value{kind: Dict, more: measured(c)}
}

func measured(c *compound) *compound {
	for _, part := range [][]Value{c.keys, c.items} {
		for _, v := range part {
			c.size = min(c.size+v.Size(), math.MaxInt32/2)
			c.depth = max(c.depth, v.Depth())
			c.holdsTuple = c.holdsTuple || v.hasTuple()
		}
	}
	c.depth++
	return c
}

func (c *compound) find(key Value) int {
	if c.index == nil {
		return slices.IndexFunc(c.keys, key.Equal)
	}
	if i, ok := c.index[key.Identity()]; ok {
		return i
	}
	return -1
}

// Kind is the value's type.
func (v Value) Kind() Kind { return v.kind }

// Line is where a key or scalar starts in the YAML or JSON that it was read from, and otherwise 0.
func (v Value) Line() int { return int(v.line) }

func (v Value) atLine(line int) Value {
	v.line = int32(line)
	return v
}

// Ciphertext is what a Vault holds.
func (v Value) Ciphertext() string { return v.text }

// Size estimates the bytes that the value takes when written out.
func (v Value) Size() int {
	if v.more != nil {
		return 4 + v.more.size
	}
	return 4 + len(v.text)
}

// Depth is 0 for a scalar, 1 for a list of scalars, and so on.
func (v Value) Depth() int {
	if v.more == nil {
		return 0
	}
	return v.more.depth
}

// IsSequence reports whether the value is a list or a tuple.
func (v Value) IsSequence() bool { return v.kind == List || v.kind == Tuple }

// IsNumber reports whether Python can do arithmetic on the value: an integer, a float or a boolean.
func (v Value) IsNumber() bool { return v.kind == Int || v.kind == Float || v.kind == Bool }

// Truth is Python's bool(v).
func (v Value) Truth() bool {
	switch v.kind {
	case None:
		return false
	case Bool, Int, Float:
		return v.Float() != 0
	case String, Vault:
		return v.text != ""
	}
	return v.Len() > 0
}

// Int returns an integer that fits 64 bits, or a boolean as 0 or 1.
func (v Value) Int() (int64, bool) {
	if (v.kind == Int || v.kind == Bool) && v.more == nil {
		return int64(v.bits), true
	}
	return 0, false
}

// Float returns a number as a float, and 0 for anything else.
func (v Value) Float() float64 {
	switch {
	case v.kind == Float:
		return math.Float64frombits(v.bits)
	case v.kind == Int && v.more != nil:
		f, _ := new(big.Float).SetInt(v.more.huge).Float64()
		return f
	}
	return float64(int64(v.bits))
}

// Len is the number of items in a list, tuple or dict, and otherwise 0.
func (v Value) Len() int { return len(v.items()) }

func (v Value) items() []Value {
	if v.more == nil {
		return nil
	}
	return v.more.items
}

// Index returns item i of a list or tuple, for i from 0 to Len()-1.
func (v Value) Index(i int) Value { return v.items()[i] }

// Items returns a copy of a list's or tuple's items, or of a dict's values.
func (v Value) Items() []Value { return slices.Clone(v.items()) }

// Concat returns a list or tuple with the items of another after its own.
func (v Value) Concat(w Value) Value {
	return Value{kind: v.kind, more: measured(&compound{items: slices.Concat(v.items(), w.items())})}
}

// All yields a dict's keys and values in the order written, and nothing for other kinds.
func (v Value) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		if v.kind != Dict {
			return
		}
		for i, key := range v.more.keys {
			if !yield(key, v.more.items[i]) {
				return
			}
		}
	}
}

// Entries returns a copy of a dict's entries in the order written.
func (v Value) Entries() []Entry {
	entries := make([]Entry, 0, v.Len()+1)
	for key, value := range v.All() {
		entries = append(entries, Entry{key, value})
	}
	return entries
}

// Lookup returns a dict's value for key.
func (v Value) Lookup(key Value) (Value, bool) {
	if v.kind == Dict {
		if i := v.more.find(key); i >= 0 {
			return v.more.items[i], true
		}
	}
	return Value{}, false
}

// Get is Lookup for a string key.
func (v Value) Get(key string) (Value, bool) { return v.Lookup(NewString(key)) }

// With returns a copy of a dict in which key has the value.
func (v Value) With(key string, value Value) Value {
	name := NewString(key)
	if v.kind != Dict || v.more.index == nil {
		return NewDict(append(v.Entries(), Entry{name, value})...)
	}
	// Indexing a large dict anew would cost more than all the rest of an edit.
	c := &compound{keys: slices.Clone(v.more.keys), items: slices.Clone(v.more.items), index: v.more.index}
	if i := c.find(name); i >= 0 {
		c.keys[i].line, c.items[i] = 0, value
	} else {
		c.index = maps.Clone(c.index)
		c.index[name.Identity()] = len(c.keys)
		c.keys, c.items = append(c.keys, name), append(c.items, value)
	}
	return Value{kind: Dict, more: measured(c)}
}

// Without returns a copy of a dict that lacks key.
func (v Value) Without(key string) Value {
	return NewDict(slices.DeleteFunc(v.Entries(), func(e Entry) bool { return e.Key.Equal(NewString(key)) })...)
}

// Equal is Python's ==: 1, 1.0 and True are equal, a list never equals a tuple, and the order of a
// dict does not count.
func (v Value) Equal(w Value) bool {
	switch {
	case v.IsNumber() && w.IsNumber():
		return v.Float() == w.Float() && (v.kind != Int || w.kind != Int || v.String() == w.String())
	case v.kind != w.kind || v.Len() != w.Len():
		return false
	case v.kind == Dict:
		for key, value := range v.All() {
			if other, ok := w.Lookup(key); !ok || !value.Equal(other) {
				return false
			}
		}
		return true
	}
	return v.text == w.text && slices.EqualFunc(v.items(), w.items(), Value.Equal)
}

// Identity is the same text for values that are the same key of a dict.
func (v Value) Identity() string {
	switch {
	case v.kind == String:
		return "'" + v.text
	case v.kind == Bool || v.kind == Float && v.Float() == math.Trunc(v.Float()):
		return strconv.FormatFloat(v.Float()+0, 'f', 0, 64)
	}
	return v.Repr()
}

// Hashable reports whether Python accepts the value as a key of a dict.
func (v Value) Hashable() bool {
	return v.kind != List && v.kind != Dict && !slices.ContainsFunc(v.items(), func(item Value) bool { return !item.Hashable() })
}

// Written is a number or boolean as its author wrote it (3.10, 0755, yes), and otherwise String.
func (v Value) Written() string {
	if v.text != "" && v.kind != Vault {
		return v.text
	}
	return v.String()
}

// WrittenPlainly reports whether Written is the same as String.
func (v Value) WrittenPlainly() bool { return v.text == "" || v.Written() == v.String() }

func (v Value) writtenAs(text string) Value {
	v.text = text
	return v
}

// Unsafe reports whether the value is a string that must not be read as a template.
func (v Value) Unsafe() bool { return v.unsafe }

// AsUnsafe marks every string in the value as Unsafe.
func (v Value) AsUnsafe() Value {
	v, _ = v.Map(func(leaf Value) (Value, error) {
		leaf.unsafe = leaf.kind == String
		return leaf, nil
	})
	return v
}

// Map returns the value with change applied to each scalar in it. Keys stay as they are.
func (v Value) Map(change func(Value) (Value, error)) (Value, error) {
	if !v.IsSequence() && v.kind != Dict {
		return change(v)
	}
	c := &compound{keys: v.more.keys, index: v.more.index, items: make([]Value, v.Len())}
	for i, item := range v.items() {
		var err error
		if c.items[i], err = item.Map(change); err != nil {
			return Value{}, err
		}
	}
	return Value{kind: v.kind, more: measured(c)}, nil
}

// Contains reports whether match holds for the value or for anything inside it, keys apart.
func (v Value) Contains(match func(Value) bool) bool {
	return match(v) || slices.ContainsFunc(v.items(), func(item Value) bool { return item.Contains(match) })
}

func (v Value) hasTuple() bool { return v.kind == Tuple || v.more != nil && v.more.holdsTuple }

// WithoutTuples returns the value with each tuple in it, keys apart, turned into a list.
func (v Value) WithoutTuples() Value {
	if !v.hasTuple() {
		return v
	}
	c := &compound{keys: v.more.keys, index: v.more.index, items: v.Items()}
	for i, item := range c.items {
		c.items[i] = item.WithoutTuples()
	}
	if v.kind == Tuple {
		v.kind = List
	}
	return Value{kind: v.kind, more: measured(c)}
}
