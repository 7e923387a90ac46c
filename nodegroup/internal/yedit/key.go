// Package yedit changes a YAML document as the edits of an openshift-ansible node group do.
package yedit

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/okdup/okdup/internal/pyvalue"
)

// Step is a key of a map or, if Name is empty, a place in a list, counted from the end if negative.
type Step struct {
	Name  string
	Index int
}

// Path leads from the top of a document to one value.
type Path []Step

// ErrMalformedKey marks a key whose edit openshift-ansible skips without a word.
var ErrMalformedKey = errors.New("the key is malformed")

var (
	// Any one character separates two steps. The two patterns disagree about %, #, | and : because
	// openshift-ansible's do.
	wellFormed = regexp.MustCompile(`^(?:(?:\[-?\d+\]|[\w%/-]+).?)+\n?$`)
	stepText   = regexp.MustCompile(`\[-?\d+\]|[\w#|:/-]+`)
)

// ParseKey splits an edit's key into steps. With ErrMalformedKey it returns the steps that it can make out.
func ParseKey(key string) (Path, error) {
	texts := stepText.FindAllString(key, pyvalue.MaxDepth+1)
	if len(texts) > pyvalue.MaxDepth {
		return nil, fmt.Errorf("the key has more than %d parts", pyvalue.MaxDepth)
	}
	path := make(Path, len(texts))
	for i, text := range texts {
		if text[0] != '[' {
			path[i].Name = text
			continue
		}
		// A number too large to read saturates, and so is beyond any list.
		path[i].Index, _ = strconv.Atoi(text[1 : len(text)-1])
	}
	if !wellFormed.MatchString(key) || strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII }) {
		return path, ErrMalformedKey
	}
	return path, nil
}

// Dotted is the path through the maps that a dotted name, such as "servingInfo.clientCA", gives.
func Dotted(key string) Path {
	var path Path
	for name := range strings.SplitSeq(key, ".") {
		path = append(path, Step{Name: name})
	}
	return path
}

func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		switch {
		case step.Name == "":
			fmt.Fprintf(&b, "[%d]", step.Index)
		case i > 0:
			b.WriteString("." + step.Name)
		default:
			b.WriteString(step.Name)
		}
	}
	return b.String()
}

// Maps is the part of the path before its first list index.
func (p Path) Maps() Path {
	for i, step := range p {
		if step.Name == "" {
			return p[:i:i]
		}
	}
	return p
}

// Within reports whether p is parent or leads through it.
func (p Path) Within(parent Path) bool {
	for i, step := range parent {
		if i == len(p) || p[i] != step {
			return false
		}
	}
	return true
}

// Get returns the value at the path, or None.
func (p Path) Get(document pyvalue.Value) pyvalue.Value {
	value, _ := p.find(document)
	return value
}

// find is Get, but for an index before the start of a list, which Python does not forgive.
func (p Path) find(value pyvalue.Value) (pyvalue.Value, error) {
	for n, step := range p {
		if step.Name != "" {
			value, _ = value.Get(step.Name)
			continue
		}
		i, ok := position(value, step.Index)
		switch {
		case ok:
			value = value.Index(i)
		case step.Index < 0 && value.Kind() == pyvalue.List:
			return pyvalue.Value{}, noElement(p[:n], value, step.Index)
		default:
			return pyvalue.Value{}, nil
		}
	}
	return value, nil
}

// Set returns the document with value at a path through maps, replacing whatever is in the way.
func (p Path) Set(document, value pyvalue.Value) pyvalue.Value {
	if len(p) == 0 {
		return value
	}
	child, _ := document.Get(p[0].Name)
	return document.With(p[0].Name, p[1:].Set(child, value))
}

// put stores value below the first n steps of the path, which lead to parent. It makes missing maps,
// also in place of null, false, zero and empty values, but never a list or an element of one.
func (p Path) put(n int, parent, value pyvalue.Value) (pyvalue.Value, error) {
	if n == len(p) {
		return value, nil
	}
	step := p[n]
	if step.Name != "" {
		if parent.Kind() != pyvalue.Dict {
			return parent, fmt.Errorf("%s is not a map, so it cannot hold %s", p[:n], step.Name)
		}
		child, _ := parent.Get(step.Name)
		if !child.Truth() {
			child = pyvalue.NewDict()
		}
		child, err := p.put(n+1, child, value)
		return parent.With(step.Name, child), err
	}
	i, ok := position(parent, step.Index)
	if !ok {
		return parent, noElement(p[:n], parent, step.Index)
	}
	items := parent.Items()
	var err error
	items[i], err = p.put(n+1, items[i], value)
	return pyvalue.NewList(items...), err
}

func position(list pyvalue.Value, index int) (int, bool) {
	if index < 0 {
		index += list.Len()
	}
	return index, list.Kind() == pyvalue.List && index >= 0 && index < list.Len()
}

// ErrNoElement marks an index that its list does not reach.
var ErrNoElement = errors.New("an index never adds an element")

func noElement(path Path, list pyvalue.Value, index int) error {
	if list.Kind() != pyvalue.List {
		return fmt.Errorf("there is no list at %q, and %w", path.String(), ErrNoElement)
	}
	return fmt.Errorf("%s has no element %d (its length is %d), and %w", path, index, list.Len(), ErrNoElement)
}
