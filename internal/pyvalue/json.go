package pyvalue

import (
	"encoding/json"
	"errors"
	"math/big"
	"strconv"
	"strings"
)

var errNotJSON = errors.New("the text is not JSON")

// ParseJSON reads text as Python's json.loads does, keeping the order of keys.
func ParseJSON(text string) (Value, error) {
	document, err := parseJSONDocument(text, false)
	return document.Value, err
}

func parseJSONDocument(text string, vaults bool) (Document, error) {
	if !json.Valid([]byte(text)) {
		return Document{}, errNotJSON
	}
	b := jsonBuilder{vaults: vaults, text: text, decoder: json.NewDecoder(strings.NewReader(text))}
	b.decoder.UseNumber()
	var err error
	b.Value, err = b.build(0)
	return b.Document, err
}

type jsonBuilder struct {
	Document
	// vaults reads {"__ansible_vault": TEXT}, which is how Ansible writes an encrypted value.
	vaults         bool
	text           string
	path           []string
	decoder        *json.Decoder
	offset, breaks int
}

// line is the line of the last token read.
func (b *jsonBuilder) line() int {
	offset := int(b.decoder.InputOffset())
	b.breaks += strings.Count(b.text[b.offset:offset], "\n")
	b.offset = offset
	return b.breaks + 1
}

func (b *jsonBuilder) build(depth int) (Value, error) {
	token, err := b.decoder.Token()
	if err != nil {
		return Value{}, errNotJSON
	}
	switch token := token.(type) {
	case string:
		return NewString(token).atLine(b.line()), nil
	case bool:
		return NewBool(token), nil
	case json.Number:
		return jsonNumber(string(token)), nil
	case json.Delim:
		if depth >= MaxDepth {
			return Value{}, &DocumentError{b.line(), ErrTooDeep.Error()}
		}
		return b.container(token, depth)
	}
	return Value{}, nil
}

func (b *jsonBuilder) container(opener json.Delim, depth int) (Value, error) {
	var items []Value
	var object mappingBuilder
	for b.decoder.More() {
		item, err := b.build(depth + 1)
		if err != nil {
			return Value{}, err
		}
		if opener == '[' {
			items = append(items, item)
			continue
		}
		b.path = append(b.path, item.text)
		value, err := b.build(depth + 1)
		b.path = b.path[:len(b.path)-1]
		if err != nil {
			return Value{}, err
		}
		object.add(&b.Document, b.path, Entry{item, value})
	}
	if _, err := b.decoder.Token(); err != nil {
		return Value{}, errNotJSON
	}
	if opener == '[' {
		return NewList(items...), nil
	}
	dict := NewDict(object.entries...)
	if encrypted, ok := dict.Get("__ansible_vault"); ok && b.vaults && encrypted.kind == String {
		return scalar(Vault, encrypted.text), nil
	}
	return dict, nil
}

func jsonNumber(text string) Value {
	if len(text) <= maxDigits {
		if n, ok := new(big.Int).SetString(text, 10); ok {
			return NewBigInt(n)
		}
	}
	f, _ := strconv.ParseFloat(text, 64)
	return NewFloat(f).writtenAs(text)
}
