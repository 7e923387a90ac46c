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
//
// Keep it within four fields and four words: Go holds no larger struct in registers.
type Value struct {
	header
	// text holds a string, or a number or boolean as its author wrote it. For an integer
	// without more, it is the decimal digits of one that fits 64 bits.
	text string
	more *compound
}

type header struct {
	kind Kind
	// truth is the value of a boolean.
	truth bool
	// unsafe marks a string that must not be read as a template.
	unsafe bool
	// line is where a key or scalar of a document starts.
	line int32
}

type compound struct {
	items []Value
	keys  []Value
	// index finds the keys of a large dict.
	index map[string]int
	// integer is one that is beyond 64 bits, or not written in plain digits.
	integer *big.Int
	float   float64
	// size and depth count what is nested inside, with shared parts counted each time.
	size, depth int32
	// holdsTuple is set if a tuple is nested anywhere inside.
	holdsTuple bool
}

// Entry is one key of a dict and its value.
type Entry struct{ Key, Value Value }

func scalar(kind Kind, text string) Value { return Value{header: header{kind: kind}, text: text} }

// container measures what is in a list, tuple or dict.
func container(kind Kind, c *compound) Value {
	c.measure(c.keys)
	c.measure(c.items)
	c.depth++
	return Value{header: header{kind: kind}, more: c}
}

// NewBool returns True or False.
func NewBool(b bool) Value { return Value{header: header{kind: Bool, truth: b}} }

// NewInt returns an integer.
func NewInt(n int64) Value { return scalar(Int, strconv.FormatInt(n, 10)) }

// NewBigInt returns an integer of any size. It keeps n.
func NewBigInt(n *big.Int) Value {
	if n.IsInt64() {
		return NewInt(n.Int64())
	}
	return Value{header: header{kind: Int}, more: &compound{integer: n}}
}

// NewFloat returns a float.
func NewFloat(f float64) Value { return Value{header: header{kind: Float}, more: &compound{float: f}} }

// NewString returns a string.
func NewString(s string) Value { return scalar(String, s) }

// NewList returns a list. It keeps items.
func NewList(items ...Value) Value { return container(List, &compound{items: items}) }

// NewTuple returns a tuple. It keeps items.
func NewTuple(items ...Value) Value {
	return container(Tuple, &compound{items: items})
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
	return container(Dict, c)
}

func (c *compound) measure(parts []Value) {
	for _, v := range parts {
		c.size = int32(min(int(c.size)+v.Size(), math.MaxInt32/2))
		c.depth = max(c.depth, int32(v.Depth()))
		c.holdsTuple = c.holdsTuple || v.hasTuple()
	}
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
		return 4 + len(v.text) + int(v.more.size)
	}
	return 4 + len(v.text)
}

// Depth is 0 for a scalar, 1 for a list of scalars, and so on.
func (v Value) Depth() int {
	if v.more == nil {
		return 0
	}
	return int(v.more.depth)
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
	case Bool:
		return v.truth
	case Int, Float:
		return v.Float() != 0
	case String, Vault:
		return v.text != ""
	}
	return v.Len() > 0
}

// Int returns an integer that fits 64 bits, or a boolean as 0 or 1.
func (v Value) Int() (int64, bool) {
	switch {
	case v.kind == Bool && v.truth:
		return 1, true
	case v.kind == Bool:
		return 0, true
	case v.kind == Int && v.more == nil:
		n, err := strconv.ParseInt(v.text, 10, 64)
		return n, err == nil
	case v.kind == Int && v.more.integer.IsInt64():
		return v.more.integer.Int64(), true
	}
	return 0, false
}

// Float returns a number as a float, and 0 for anything else.
func (v Value) Float() float64 {
	switch {
	case v.kind == Float:
		return v.more.float
	case v.kind == Int && v.more != nil:
		f, _ := new(big.Float).SetInt(v.more.integer).Float64()
		return f
	}
	n, _ := v.Int()
	return float64(n)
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
	return container(v.kind, &compound{items: slices.Concat(v.items(), w.items())})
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
func (v Value) Entries() []Entry { return v.appendEntries(make([]Entry, 0, v.Len()+1)) }

func (v Value) appendEntries(entries []Entry) []Entry {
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
	return container(Dict, c)
}

// Without returns a copy of a dict that lacks key.
func (v Value) Without(key string) Value {
	return NewDict(slices.DeleteFunc(v.Entries(), func(e Entry) bool { return e.Key.Equal(NewString(key)) })...)
}

// Equal is Python's ==: 1, 1.0 and True are equal, a list never equals a tuple, and the order of a
// dict does not count.
func (v Value) Equal(w Value) bool {
	switch {
	case v.kind == String:
		return w.kind == String && v.text == w.text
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
	return !v.Contains(func(part Value) bool { return part.kind == List || part.kind == Dict })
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
	if v.kind == Int && v.more == nil && text != v.text {
		n, _ := v.Int()
		v.more = &compound{integer: big.NewInt(n)}
	}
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
	return container(v.kind, c), nil
}

// Contains reports whether match holds for the value or for anything inside it, keys apart.
func (v Value) Contains(match func(Value) bool) bool {
	if match(v) {
		return true
	}
	for _, item := range v.items() {
		if item.Contains(match) {
			return true
		}
	}
	return false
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
	return container(v.kind, c)
}
