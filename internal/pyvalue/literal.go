package pyvalue

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Errors that are worse than bad syntax: Ansible fails on them, where it keeps other text as a string.
var (
	ErrTooDeep    = fmt.Errorf("lists and dicts are nested more than %d deep", MaxDepth)
	ErrUnhashable = errors.New("a list or dict is used as the key of a dict")
)

// maxDigits bounds an integer, because converting one takes quadratic time.
const maxDigits = 4000

// int64Digits is how many digits always fit 64 bits.
const int64Digits = 18

// fewEntries is how much of a dict is gathered without allocating.
const fewEntries = 4

// longText is where sharing equal containers starts to pay.
const longText = 64 << 10

// SyntaxError says why text is not a Python literal. It never quotes the text.
type SyntaxError struct {
	// Offset counts bytes from the start of the text.
	Offset int
	Reason string
}

func (e *SyntaxError) Error() string { return e.Reason }

// Literal is a parsed Python literal, with the traps that its text holds.
type Literal struct {
	Value Value
	// Comment is the offset of a trailing # comment, or 0.
	Comment int
	// Joined holds the offset of each string that Python joined to the string before it.
	Joined []int
	// RepeatedKeys lists the keys that a dict sets twice with different values.
	RepeatedKeys []Value
}

// ParseLiteral reads text as Python 2's ast.literal_eval does. The error is a *SyntaxError,
// ErrTooDeep or ErrUnhashable.
func ParseLiteral(text string) (Value, error) {
	literal, err := InspectLiteral(text, false)
	return literal.Value, err
}

// InspectLiteral is ParseLiteral with details. With jsonWords it also reads true, false and null.
func InspectLiteral(text string, jsonWords bool) (Literal, error) {
	p := literalParser{text: text, jsonWords: jsonWords}
	if len(text) > longText {
		p.containers = map[string]Value{}
	}
	if p.peek() == 0 {
		p.at++
		return Literal{}, p.fail("there is no value")
	}
	v, err := p.valueOrTuple(0)
	switch {
	case err != nil:
		return Literal{}, err
	case p.unhashable:
		return Literal{}, ErrUnhashable
	}
	p.Value = v
	return p.Literal, nil
}

type literalParser struct {
	Literal
	text       string
	at, depth  int
	jsonWords  bool
	unhashable bool
	// containers holds each list, tuple and dict of a long text by its spelling.
	containers map[string]Value
}

func (p *literalParser) fail(reason string) error { return &SyntaxError{p.at, reason} }

// peek skips blanks and comments, and returns the next byte, or 0 at the end.
func (p *literalParser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		switch c := p.text[p.at]; c {
		case ' ', '\t', '\f', '\r', '\n':
		case '#':
			p.Comment = p.at
			for p.at+1 < len(p.text) && p.text[p.at+1] != '\n' {
				p.at++
			}
		case 0:
			return '?'
		default:
			return c
		}
	}
	return 0
}

// valueOrTuple reads up to the closer, which is 0 for the end of the text. A comma makes a tuple.
func (p *literalParser) valueOrTuple(closer byte) (Value, error) {
	if p.peek() == closer {
		p.at++
		return NewTuple(), nil
	}
	first, err := p.value()
	if err != nil {
		return Value{}, err
	}
	switch p.peek() {
	case closer:
		p.at++
		return first, nil
	case ',':
		p.at++
		items, err := p.sequence([]Value{first}, closer)
		return NewTuple(items...), err
	}
	return Value{}, p.expected(closer)
}

// sequence appends values, parted by commas, up to the closer.
func (p *literalParser) sequence(items []Value, closer byte) ([]Value, error) {
	for p.peek() != closer {
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
		if p.peek() == ',' {
			p.at++
		} else if p.peek() != closer {
			return nil, p.expected(closer)
		}
	}
	p.at++
	return items, nil
}

func (p *literalParser) expected(closer byte) error {
	switch c := p.peek(); {
	case c == 0:
		return p.fail("a closing " + string(closer) + " is missing")
	case closer == 0 && strings.IndexByte(")]}", c) >= 0:
		return p.fail("there is one " + string(c) + " too many")
	case closer == 0:
		return p.fail("text follows the end of the value")
	}
	return p.fail("a comma or " + string(closer) + " is missing")
}

func (p *literalParser) value() (Value, error) {
	switch c := p.peek(); {
	case c == '[' || c == '(' || c == '{':
		if p.depth++; p.depth > MaxDepth {
			return Value{}, ErrTooDeep
		}
		defer func() { p.depth-- }()
		return p.sharedContainer(c)
	case c == '-' || c == '.' || c >= '0' && c <= '9':
		return p.number()
	case p.stringPrefix() >= 0:
		return p.strings()
	case c == 0:
		return Value{}, p.fail("it ends before its closing bracket")
	}
	end := p.at
	for end < len(p.text) && isWordByte(p.text[end]) {
		end++
	}
	var v Value
	switch word := p.text[p.at:end]; {
	case word == "True" || p.jsonWords && word == "true":
		v = NewBool(true)
	case word == "False" || p.jsonWords && word == "false":
		v = NewBool(false)
	case word == "None" || p.jsonWords && word == "null":
	case word == "":
		return Value{}, p.fail("a value is missing")
	default:
		return Value{}, p.fail("a word has no quotes")
	}
	p.at = end
	return v, nil
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// sharedContainer keeps one value for all that are spelt alike. A value takes some 50 times the
// memory of its text, and a long text is mostly a template's repetition of a short one.
func (p *literalParser) sharedContainer(opener byte) (Value, error) {
	start := p.at
	p.at++
	v, err := p.container(opener)
	if err != nil || p.containers == nil {
		return v, err
	}
	spelling := p.text[start:p.at]
	if first, ok := p.containers[spelling]; ok {
		return first, nil
	}
	p.containers[spelling] = v
	return v, nil
}

func (p *literalParser) container(opener byte) (Value, error) {
	switch opener {
	case '[':
		items, err := p.sequence(make([]Value, 0, 2), ']')
		return NewList(items...), err
	case '(':
		return p.valueOrTuple(')')
	}
	return p.dict()
}

func (p *literalParser) dict() (Value, error) {
	entries := make([]Entry, 0, fewEntries)
	for p.peek() != '}' {
		key, err := p.value()
		if err != nil {
			return Value{}, err
		}
		if p.peek() != ':' {
			return Value{}, p.fail("a colon is missing after a key")
		}
		p.at++
		value, err := p.value()
		if err != nil {
			return Value{}, err
		}
		p.unhashable = p.unhashable || !key.Hashable()
		entries = append(entries, Entry{key, value})
		if p.peek() == ',' {
			p.at++
		} else if p.peek() != '}' {
			return Value{}, p.expected('}')
		}
	}
	p.at++
	dict := NewDict(entries...)
	if dict.Len() < len(entries) {
		for _, e := range entries {
			if kept, _ := dict.Lookup(e.Key); !kept.Equal(e.Value) {
				p.RepeatedKeys = append(p.RepeatedKeys, e.Key)
			}
		}
	}
	return dict, nil
}

var pythonNumber = regexp.MustCompile(`^(?:((?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)|(0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|\d+)[lL]?)`)

// plainInteger reads the commonest number without the cost of a regexp.
func (p *literalParser) plainInteger() (Value, bool) {
	rest := p.text[p.at:]
	end := 0
	for end < len(rest) && rest[end] >= '0' && rest[end] <= '9' {
		end++
	}
	digits := rest[:end]
	if digits == "" || len(digits) > int64Digits || digits[0] == '0' || len(rest) > len(digits) && (isWordByte(rest[len(digits)]) || rest[len(digits)] == '.') {
		return Value{}, false
	}
	p.at += len(digits)
	return scalar(Int, digits), true
}

func (p *literalParser) number() (Value, error) {
	start, sign := p.at, ""
	if p.text[p.at] == '-' {
		p.at++
		p.peek()
		sign = "-"
	} else if n, ok := p.plainInteger(); ok {
		return n, nil
	}
	match := pythonNumber.FindStringSubmatch(p.text[p.at:min(len(p.text), p.at+maxDigits)])
	if match == nil {
		return Value{}, p.fail("a word has no quotes")
	}
	end := p.at + len(match[0])
	if end < len(p.text) && (isWordByte(p.text[end]) || p.text[end] == '.') {
		return Value{}, p.fail("a word has no quotes")
	}
	if match[1] != "" {
		f, _ := strconv.ParseFloat(sign+match[1], 64) // Out of range is infinity, as in Python.
		p.at = end
		return NewFloat(f).writtenAs(p.text[start:end]), nil
	}
	n, ok := new(big.Int).SetString(sign+match[2], 0)
	if !ok {
		return Value{}, p.fail("a number starts with 0 but is not octal")
	}
	p.at = end
	return NewBigInt(n).writtenAs(p.text[start:end]), nil
}

// stringPrefix is the length of the u, b or r before a quote, or -1 if no string starts here.
func (p *literalParser) stringPrefix() int {
	rest := p.text[p.at:]
	n := 0
	if n < len(rest) && (rest[n]|0x20 == 'u' || rest[n]|0x20 == 'b') {
		n++
	}
	if n < len(rest) && rest[n]|0x20 == 'r' {
		n++
	}
	if n < len(rest) && (rest[n] == '\'' || rest[n] == '"') {
		return n
	}
	return -1
}

// plainString reads, without copying it, a string that has no prefix or escape and that no other follows.
func (p *literalParser) plainString() (string, bool) {
	if p.stringPrefix() != 0 {
		return "", false
	}
	quote, start := p.text[p.at], p.at+1
	end := start
	for end < len(p.text) && p.text[end] != quote && p.text[end] != '\\' && p.text[end] != '\n' {
		end++
	}
	if end == len(p.text) || p.text[end] != quote || end+1 < len(p.text) && strings.IndexByte(",:]})", p.text[end+1]) < 0 {
		return "", false
	}
	p.at = end + 1
	return p.text[start:end], true
}

// strings reads one string, or several in a row, which Python joins.
func (p *literalParser) strings() (Value, error) {
	if text, ok := p.plainString(); ok {
		return NewString(text), nil
	}
	var b []byte
	for first := true; p.peek() != 0 && p.stringPrefix() >= 0; first = false {
		if !first {
			p.Joined = append(p.Joined, p.at)
		}
		var err error
		if b, err = p.appendString(b); err != nil {
			return Value{}, err
		}
	}
	return NewString(string(b)), nil
}

func (p *literalParser) appendString(b []byte) ([]byte, error) {
	start := p.at
	prefix := strings.ToLower(p.text[p.at : p.at+p.stringPrefix()])
	p.at += len(prefix)
	quote := p.text[p.at : p.at+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(p.text[p.at:], triple) {
		quote = triple
	}
	for p.at += len(quote); p.at < len(p.text); {
		switch c := p.text[p.at]; {
		case strings.HasPrefix(p.text[p.at:], quote):
			p.at += len(quote)
			return b, nil
		case c == '\n' && len(quote) == 1:
			return nil, &SyntaxError{start, "a quote is not closed"}
		case c != '\\' || p.at+1 == len(p.text):
			b = append(b, c)
			p.at++
		case strings.Contains(prefix, "r"):
			b = append(b, p.text[p.at:p.at+2]...)
			p.at += 2
		default:
			var err error
			if b, err = p.appendEscape(b, prefix == "u"); err != nil {
				return nil, err
			}
		}
	}
	return nil, &SyntaxError{start, "a quote is not closed"}
}

func (p *literalParser) appendEscape(b []byte, unicode bool) ([]byte, error) {
	c := p.text[p.at+1]
	p.at += 2
	var digits, base int
	switch short := strings.IndexByte(`\'"abfnrtv`, c); {
	case short >= 0:
		return append(b, "\\'\"\a\b\f\n\r\t\v"[short]), nil
	case c == '\n':
		return b, nil
	case c >= '0' && c <= '7':
		p.at--
		for base = 8; digits < 3 && p.at+digits < len(p.text) && p.text[p.at+digits]&^7 == '0'; {
			digits++
		}
	case c == 'x':
		digits, base = 2, 16
	case c == 'u' && unicode:
		digits, base = 4, 16
	case c == 'U' && unicode:
		digits, base = 8, 16
	default:
		return append(b, '\\', c), nil
	}
	code, err := strconv.ParseUint(p.text[p.at:min(len(p.text), p.at+digits)], base, 32)
	if err != nil || p.at+digits > len(p.text) || code > utf8.MaxRune {
		return nil, p.fail("a backslash escape is malformed")
	}
	p.at += digits
	if unicode {
		return utf8.AppendRune(b, rune(code)), nil
	}
	return append(b, byte(code)), nil
}
