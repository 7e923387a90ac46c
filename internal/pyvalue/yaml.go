package pyvalue

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxSize bounds the Size of a value that aliases or templates multiply.
const MaxSize = 16 << 20

// DocumentError says why text is not YAML or JSON. It never quotes a value.
type DocumentError struct {
	Line   int
	Reason string
}

func (e *DocumentError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Document is a parsed file of variables.
type Document struct {
	Value Value
	// Repeats lists the keys, at any depth, that are set twice with different values.
	Repeats []Repeat
}

// maxRepeats bounds the memory that their paths take.
const maxRepeats = 10_001

// Repeat is a key that a mapping sets twice.
type Repeat struct {
	// Path is the keys that lead to the mapping.
	Path            []string
	Key             string
	FirstLine, Line int
}

// Top is the top-level key that is, or holds, Key.
func (r Repeat) Top() string {
	if len(r.Path) > 0 {
		return r.Path[0]
	}
	return r.Key
}

// ParseYAML reads text as PyYAML's safe_load does, by YAML 1.1: yes and off are booleans, 0755 is
// octal, 1:30 is 90 and 1e3 is a string. Dates stay strings. The error is a *DocumentError.
func ParseYAML(text string) (Value, error) {
	document, err := parseYAMLDocument(text)
	return document.Value, err
}

// ParseDocument reads a file of variables as Ansible does: as JSON if it is JSON, else as YAML.
func ParseDocument(text string) (Document, error) {
	if document, err := parseJSONDocument(text, true); !errors.Is(err, errNotJSON) {
		return document, err
	}
	return parseYAMLDocument(text)
}

func parseYAMLDocument(text string) (Document, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root, second yaml.Node
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return Document{}, nil
	} else if err != nil {
		return Document{}, yamlError(err)
	}
	if err := decoder.Decode(&second); err == nil {
		return Document{}, &DocumentError{second.Line, "a second YAML document starts here"}
	} else if !errors.Is(err, io.EOF) {
		return Document{}, yamlError(err)
	}
	b := yamlBuilder{anchored: map[*yaml.Node]Value{}}
	var err error
	b.Value, err = b.build(root.Content[0], 0)
	return b.Document, err
}

var yamlErrorText = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func yamlError(err error) error {
	match := yamlErrorText.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	if strings.HasPrefix(match[2], "unknown anchor") {
		// The library quotes the name, which may be an unquoted password.
		match[2] = "a value starts with * but names no anchor"
	}
	return &DocumentError{max(line, 1), match[2]}
}

type yamlBuilder struct {
	Document
	// anchored lets aliases share a value, so that a bomb is measured and never expanded.
	anchored map[*yaml.Node]Value
	path     []string
	merged   int
}

func (b *yamlBuilder) build(node *yaml.Node, depth int) (v Value, err error) {
	if depth > MaxDepth {
		return Value{}, &DocumentError{node.Line, ErrTooDeep.Error()}
	}
	switch node.Kind {
	case yaml.AliasNode:
		var ok bool
		if v, ok = b.anchored[node.Alias]; !ok {
			err = &DocumentError{node.Line, "an alias refers to the value that holds it"}
		}
	case yaml.SequenceNode:
		items := make([]Value, len(node.Content))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = b.build(node.Content[i], depth+1)
		}
		v = NewList(items...)
	case yaml.MappingNode:
		v, err = b.mapping(node, depth)
	default:
		v, err = yamlScalar(node)
		v = v.atLine(node.Line)
	}
	switch {
	case err != nil:
		return Value{}, err
	case v.Size() > MaxSize:
		return Value{}, &DocumentError{node.Line, "the value grows beyond 16 MiB when its aliases are expanded"}
	case v.Depth() > MaxDepth:
		return Value{}, &DocumentError{node.Line, ErrTooDeep.Error()}
	case node.Tag == "!unsafe":
		v = v.AsUnsafe()
	}
	if node.Anchor != "" {
		b.anchored[node] = v
	}
	return v, nil
}

func (b *yamlBuilder) mapping(node *yaml.Node, depth int) (Value, error) {
	var inherited []Entry
	var own mappingBuilder
	for i := 0; i < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		key, err := b.build(keyNode, depth+1)
		if err != nil {
			return Value{}, err
		}
		if !key.Hashable() {
			return Value{}, &DocumentError{keyNode.Line, "a list or dict is used as a key; a value that starts with {{ needs quotes"}
		}
		b.path = append(b.path, key.String())
		value, err := b.build(node.Content[i+1], depth+1)
		b.path = b.path[:len(b.path)-1]
		if err != nil {
			return Value{}, err
		}
		if keyNode.Tag != "!!merge" {
			own.add(&b.Document, b.path, Entry{key.atLine(keyNode.Line), value})
			continue
		}
		sources := []Value{value}
		if value.kind == List {
			sources = value.items()
		}
		for i := len(sources) - 1; i >= 0; i-- {
			if sources[i].kind != Dict {
				return Value{}, &DocumentError{keyNode.Line, "<< needs a mapping or a list of mappings"}
			}
			if b.merged += sources[i].Len(); b.merged > MaxSize/64 {
				return Value{}, &DocumentError{keyNode.Line, "<< merges too many keys"}
			}
			inherited = append(inherited, sources[i].Entries()...)
		}
	}
	return NewDict(append(inherited, own.entries...)...), nil
}

// mappingBuilder gathers a mapping's entries, and notes their repeats in a Document.
type mappingBuilder struct {
	entries []Entry
	seen    map[string]int
}

func (m *mappingBuilder) add(d *Document, path []string, e Entry) {
	if m.seen == nil {
		m.seen = map[string]int{}
	}
	identity := e.Key.Identity()
	if i, ok := m.seen[identity]; ok && len(d.Repeats) < maxRepeats && !m.entries[i].Value.Equal(e.Value) {
		d.Repeats = append(d.Repeats, Repeat{slices.Clone(path), e.Key.String(), m.entries[i].Key.Line(), e.Key.Line()})
	}
	m.seen[identity] = len(m.entries)
	m.entries = append(m.entries, e)
}

func yamlScalar(node *yaml.Node) (Value, error) {
	if node.Style&yaml.TaggedStyle == 0 {
		if node.Style != 0 {
			return NewString(node.Value), nil
		}
		return ResolvePlain(node.Value), nil
	}
	v := ResolvePlain(node.Value)
	switch tag := node.Tag; {
	case tag == "!!str" || tag == "!unsafe" || tag == "!!timestamp" || tag == "!!python/unicode":
		return NewString(node.Value), nil
	case tag == "!vault" || tag == "!vault-encrypted":
		return scalar(Vault, node.Value), nil
	case tag == "!!null":
		return Value{}, nil
	case tag == "!!float" && v.kind == Int:
		return NewFloat(v.Float()), nil
	case tag == "!!float" && v.kind == Float, tag == "!!int" && v.kind == Int, tag == "!!bool" && v.kind == Bool:
		return v, nil
	}
	return Value{}, &DocumentError{node.Line, "a value starts with ! but is not a known YAML tag with a fitting value"}
}

var (
	yamlInt   = regexp.MustCompile(`^[-+]?(?:0b[01_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*|0x[0-9a-fA-F_]+)$`)
	yamlFloat = regexp.MustCompile(`^(?:(?:[-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9_]+)(?:[eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*)$`)
)

// ResolvePlain gives an unquoted YAML 1.1 scalar its type.
func ResolvePlain(text string) Value {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Value{}
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return NewBool(true).writtenAs(text)
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return NewBool(false).writtenAs(text)
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return NewFloat(math.Inf(1)).writtenAs(text)
	case "-.inf", "-.Inf", "-.INF":
		return NewFloat(math.Inf(-1)).writtenAs(text)
	case ".nan", ".NaN", ".NAN":
		return NewFloat(math.NaN()).writtenAs(text)
	}
	if len(text) > maxDigits || !strings.Contains("+-.0123456789", text[:1]) {
		return NewString(text)
	}
	// Each part after a colon is a digit in base 60.
	parts := strings.Split(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":")
	switch {
	case yamlInt.MatchString(text):
		n, ok := new(big.Int).SetString(parts[0], 0)
		if !ok {
			break
		}
		for _, part := range parts[1:] {
			digit, _ := strconv.ParseInt(part, 10, 64)
			n.Add(n.Mul(n, big.NewInt(60)), big.NewInt(digit))
		}
		if text[0] == '-' {
			n.Neg(n)
		}
		return NewBigInt(n).writtenAs(text)
	case yamlFloat.MatchString(text):
		var f float64
		for _, part := range parts {
			digit, _ := strconv.ParseFloat(part, 64)
			f = f*60 + digit
		}
		if text[0] == '-' {
			f = -f
		}
		return NewFloat(f).writtenAs(text)
	}
	return NewString(text)
}
