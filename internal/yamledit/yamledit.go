// Package yamledit changes single keys of a YAML file, keeping its comments and key order.
package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Path leads to a value: map keys, and list positions as digits.
type Path []string

// At splits a dotted path.
func At(dotted string) Path { return strings.Split(dotted, ".") }

func (p Path) String() string { return strings.Join(p, ".") }

// Document is a parsed file whose top level is a map.
type Document struct{ root yaml.Node }

// Parse refuses anchors, since an edit through one would change other keys too.
func Parse(content []byte) (*Document, error) {
	d := &Document{}
	if err := yaml.Unmarshal(content, &d.root); err != nil {
		return nil, err
	}
	if len(d.root.Content) == 0 || d.root.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it does not hold a YAML map")
	}
	var err error
	walk(d.root.Content[0], nil, func(_ Path, node *yaml.Node) {
		if node.Kind == yaml.AliasNode {
			err = fmt.Errorf("line %d: write out the alias *%s, which okdup cannot edit safely", node.Line, node.Value)
		}
	})
	return d, err
}

func walk(node *yaml.Node, path Path, visit func(Path, *yaml.Node)) {
	visit(path, node)
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			walk(child, append(slices.Clip(path), strconv.Itoa(i)), visit)
		case i%2 == 1:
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

// Set replaces the value at path, making maps of missing and null parents.
func (d *Document) Set(path Path, value any) error {
	node := d.root.Content[0]
	for depth, key := range path {
		if node.ShortTag() == "!!null" {
			node.Kind, node.Tag, node.Value, node.Style = yaml.MappingNode, "!!map", "", 0
		}
		i := position(node, key)
		if i < 0 {
			if node.Kind != yaml.MappingNode {
				return fmt.Errorf("line %d: cannot set %s, because %s is not a map", node.Line, path, path[:depth])
			}
			name := &yaml.Node{}
			name.SetString(key)
			node.Content = append(node.Content, name, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
			i = len(node.Content) - 1
		}
		node = node.Content[i]
	}
	comment := node.LineComment
	if err := node.Encode(value); err != nil {
		return err
	}
	if node.Kind == yaml.ScalarNode {
		node.LineComment = comment
	}
	return nil
}

// Delete removes a map key, if it is there.
func (d *Document) Delete(path Path) {
	parent := d.find(path[:len(path)-1])
	if parent == nil || parent.Kind != yaml.MappingNode {
		return
	}
	if i := position(parent, path[len(path)-1]); i >= 0 {
		parent.Content = slices.Delete(parent.Content, i-1, i+1)
	}
}

// Bytes writes the document in the layout that OpenShift's own files have.
func (d *Document) Bytes() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&d.root); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
