// Package yamledit changes single keys of a YAML file, keeping its comments and key order.
package yamledit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/okdup/okdup/internal/memo"
)

// Path leads to a value: map keys, and list positions as digits.
type Path []string

// At splits a dotted path.
func At(dotted string) Path { return strings.Split(dotted, ".") }

func (p Path) String() string { return strings.Join(p, ".") }

// Document is a parsed file whose top level is a map.
type Document struct {
	root yaml.Node
	// saved is the file as it was given, and source its text in UTF-8 with \n line ends.
	saved, source []byte
	crlf          bool
}

// walk passes over values that a later key of the same name overrides.
func walk(node *yaml.Node, path Path, visit func(Path, *yaml.Node)) {
	visit(path, node)
	last := map[string]int{}
	for i := 1; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		last[node.Content[i-1].Value] = i
	}
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			walk(child, append(slices.Clip(path), strconv.Itoa(i)), visit)
		case i%2 == 1 && last[node.Content[i-1].Value] == i:
			walk(child, append(slices.Clip(path), node.Content[i-1].Value), visit)
		}
	}
}

// EachString visits every string value.
func (d *Document) EachString(visit func(path Path, value string)) {
	walk(d.root.Content[0], nil, func(path Path, node *yaml.Node) {
		if node.Kind == yaml.ScalarNode && node.ShortTag() == "!!str" {
			visit(path, node.Value)
		}
	})
}

// position is the index in node.Content of the value for key, or -1.
func position(node *yaml.Node, key string) int {
	if node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(node.Content) {
			return i
		}
		return -1
	}
	for i := len(node.Content) - 2; i >= 0; i -= 2 {
		if node.Content[i].Value == key {
			return i + 1
		}
	}
	return -1
}

func (d *Document) find(path Path) *yaml.Node {
	node := d.root.Content[0]
	for _, key := range path {
		i := position(node, key)
		if i < 0 {
			return nil
		}
		node = node.Content[i]
	}
	return node
}

// Has reports whether the key is there, even with a null value.
func (d *Document) Has(path Path) bool { return d.find(path) != nil }

// IsList reports whether the value at path is a list, even an empty one.
func (d *Document) IsList(path Path) bool {
	node := d.find(path)
	return node != nil && node.Kind == yaml.SequenceNode
}

// Text is the scalar at path, or empty.
func (d *Document) Text(path Path) string {
	if node := d.find(path); node != nil && node.ShortTag() != "!!null" {
		return node.Value
	}
	return ""
}

// Strings is the list of scalars at path.
func (d *Document) Strings(path Path) []string {
	var values []string
	if node := d.find(path); node != nil && node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			values = append(values, item.Value)
		}
	}
	return values
}

// Set replaces the value at path, making maps of missing and null parents. The comments of the
// old value stay, above its key.
func (d *Document) Set(path Path, value any) error {
	if len(path) == 0 {
		return errors.New("cannot set a value without a key")
	}
	fresh, err := nodeOf(value)
	if err != nil {
		return err
	}
	node := d.root.Content[0]
	// holder bears the comments above node: its key, or in a list the item itself.
	holder := node
	for depth, key := range path {
		if node.ShortTag() == "!!null" || node.Kind == yaml.MappingNode && len(node.Content) == 0 {
			replace(holder, node, yaml.Node{Kind: yaml.MappingNode, Line: node.Line})
		}
		i := position(node, key)
		if i < 0 {
			if node.Kind != yaml.MappingNode {
				return fmt.Errorf("line %d: cannot set %s, because %s is not a map", node.Line, path, path[:depth])
			}
			name, err := scalars.Of(key)
			if err != nil {
				return err
			}
			node.Content = append(node.Content, &name, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
			i = len(node.Content) - 1
		}
		if holder = node.Content[i]; node.Kind == yaml.MappingNode {
			holder = node.Content[i-1]
		}
		node = node.Content[i]
	}
	replace(holder, node, fresh)
	return nil
}

// scalars spares each host's file the library's way to a node, which is to write a document and read it back.
var scalars = memo.NewFallible(encoded[string])

func encoded[T any](value T) (node yaml.Node, err error) {
	err = node.Encode(value)
	return node, err
}

func nodeOf(value any) (yaml.Node, error) {
	if text, is := value.(string); is {
		return scalars.Of(text)
	}
	texts, _ := value.([]string)
	if len(texts) == 0 {
		return encoded(value)
	}
	list := yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	for _, text := range texts {
		item, err := scalars.Of(text)
		if err != nil {
			return list, err
		}
		list.Content = append(list.Content, &item)
	}
	return list, nil
}

func replace(holder, node *yaml.Node, fresh yaml.Node) {
	if node.Kind == yaml.ScalarNode && fresh.Kind == yaml.ScalarNode {
		fresh.LineComment, node.LineComment = node.LineComment, ""
	}
	old := comments(node)
	*node = fresh
	if holder != node {
		old, holder.LineComment = joinLines(holder.LineComment, old), ""
	}
	holder.HeadComment = joinLines(holder.HeadComment, old)
}

// Delete removes a map key, however often it is there. Its comments stay.
func (d *Document) Delete(path Path) {
	if len(path) == 0 {
		return
	}
	parent, key := d.find(path[:len(path)-1]), path[len(path)-1]
	if parent == nil || parent.Kind != yaml.MappingNode {
		return
	}
	for i := position(parent, key); i >= 0; i = position(parent, key) {
		orphans := comments(parent.Content[i-1 : i+1]...)
		parent.Content = slices.Delete(parent.Content, i-1, i+1)
		switch {
		case i-1 < len(parent.Content):
			parent.Content[i-1].HeadComment = joinLines(orphans, parent.Content[i-1].HeadComment)
		case i > 1:
			parent.Content[i-3].FootComment = joinLines(parent.Content[i-3].FootComment, orphans)
		default:
			d.root.FootComment = joinLines(d.root.FootComment, orphans)
		}
	}
}

// comments gathers every comment on and under the nodes.
func comments(nodes ...*yaml.Node) string {
	var all []string
	for _, node := range nodes {
		all = append(all, node.HeadComment, node.LineComment, comments(node.Content...), node.FootComment)
	}
	return joinLines(all...)
}

func joinLines(lines ...string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
