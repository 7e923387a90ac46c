package pyvalue

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// String is Python's str(v): a string's own text, and otherwise Repr.
func (v Value) String() string {
	if v.kind == String || v.kind == Int && v.more == nil {
		return v.text
	}
	return v.Repr()
}

// Repr writes the value as a Python literal, which ParseLiteral reads back.
func (v Value) Repr() string { return string(v.appendRepr(nil)) }

func (v Value) appendRepr(b []byte) []byte {
	switch v.kind {
	case None:
		return append(b, "None"...)
	case Bool:
		if v.Truth() {
			return append(b, "True"...)
		}
		return append(b, "False"...)
	case Int:
		if v.more != nil {
			return v.more.integer.Append(b, 10)
		}
		return append(b, v.text...)
	case Float:
		return append(b, formatFloat(v.Float())...)
	case String:
		return appendPythonString(b, v.text)
	case Vault:
		return append(b, "<encrypted>"...)
	}
	brackets := [...]string{List: "[]", Tuple: "()", Dict: "{}"}[v.kind]
	b = append(b, brackets[0])
	for i, item := range v.items() {
		if i > 0 {
			b = append(b, ", "...)
		}
		if v.kind == Dict {
			b = append(v.more.keys[i].appendRepr(b), ": "...)
		}
		b = item.appendRepr(b)
	}
	if v.kind == Tuple && v.Len() == 1 {
		b = append(b, ',')
	}
	return append(b, brackets[1])
}

func formatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func appendPythonString(b []byte, s string) []byte {
	quote := byte('\'')
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	b = append(b, quote)
	for _, c := range []byte(s) {
		switch short := strings.IndexByte("\n\r\t", c); {
		case c == quote || c == '\\':
			b = append(b, '\\', c)
		case short >= 0:
			b = append(b, '\\', "nrt"[short])
		case c < ' ' || c == 0x7f:
			b = fmt.Appendf(b, `\x%02x`, c)
		default:
			b = append(b, c)
		}
	}
	return append(b, quote)
}

// JSONStyle holds the options of Python's json.dumps.
type JSONStyle struct {
	// Indent is the spaces a level; 0 writes one line.
	Indent   int
	SortKeys bool
	// Level is the nesting at which the value starts.
	Level int
}

// MarshalJSON writes the value on one line, with tuples as lists and keys as strings.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil, JSONStyle{}), nil }

// AppendJSON appends what Python's json.dumps writes, except that infinities and NaN, which JSON
// lacks, become strings.
func (v Value) AppendJSON(b []byte, style JSONStyle) []byte {
	switch v.kind {
	case None:
		return append(b, "null"...)
	case Bool:
		return strconv.AppendBool(b, v.Truth())
	case Int, Float:
		if v.kind == Float && (math.IsInf(v.Float(), 0) || math.IsNaN(v.Float())) {
			return AppendJSONString(b, v.Repr())
		}
		return v.appendRepr(b)
	case String:
		return AppendJSONString(b, v.text)
	case Vault:
		return NewDict(Entry{NewString("__ansible_vault"), NewString(v.text)}).AppendJSON(b, style)
	case Dict:
		entries := v.appendEntries(make([]Entry, 0, fewEntries))
		if style.SortKeys {
			slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key.String(), b.Key.String()) })
		}
		return appendJSONItems(b, "{}", len(entries), style, func(b []byte, i int, inner JSONStyle) []byte {
			key := entries[i].Key.String()
			if kind := entries[i].Key.kind; kind == Bool || kind == None {
				key = string(entries[i].Key.AppendJSON(nil, inner))
			}
			return entries[i].Value.AppendJSON(append(AppendJSONString(b, key), ": "...), inner)
		})
	}
	return appendJSONItems(b, "[]", v.Len(), style, func(b []byte, i int, inner JSONStyle) []byte {
		return v.Index(i).AppendJSON(b, inner)
	})
}

func appendJSONItems(b []byte, brackets string, n int, style JSONStyle, item func([]byte, int, JSONStyle) []byte) []byte {
	inner := style
	inner.Level++
	b = append(b, brackets[0])
	for i := range n {
		if i > 0 {
			b = append(b, ',')
		}
		if style.Indent > 0 {
			b = inner.appendLineBreak(b)
		} else if i > 0 {
			b = append(b, ' ')
		}
		b = item(b, i, inner)
	}
	if n > 0 && style.Indent > 0 {
		b = style.appendLineBreak(b)
	}
	return append(b, brackets[1])
}

func (s JSONStyle) appendLineBreak(b []byte) []byte {
	const spaces = "                                "
	b = append(b, '\n')
	for left := s.Indent * s.Level; left > 0; left -= len(spaces) {
		b = append(b, spaces[:min(left, len(spaces))]...)
	}
	return b
}

// AppendJSONString appends s as a JSON string in ASCII, as Python writes it.
func AppendJSONString(b []byte, s string) []byte {
	isPlain := func(r rune) bool { return r >= ' ' && r < utf8.RuneSelf && r != '"' && r != '\\' }
	plain := 0
	for plain < len(s) && isPlain(rune(s[plain])) {
		plain++
	}
	b = append(append(b, '"'), s[:plain]...)
	for _, r := range s[plain:] {
		if isPlain(r) {
			b = append(b, byte(r))
		} else if short := strings.IndexRune("\"\\\n\r\t\b\f", r); short >= 0 {
			b = append(b, '\\', `"\nrtbf`[short])
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		}
	}
	return append(b, '"')
}
