package apiserver

import (
	"slices"
	"strconv"
)

// appendJSON writes what encoding/json would, several times quicker for JSON's own types.
func appendJSON(out []byte, value any) []byte {
	switch typed := value.(type) {
	case string:
		return appendText(out, typed)
	case bool:
		return strconv.AppendBool(out, typed)
	case int64:
		return strconv.AppendInt(out, typed, 10)
	case Object:
		return appendObject(out, typed)
	case map[string]any:
		return appendObject(out, typed)
	case []any:
		return appendList(out, typed)
	case []Object:
		return appendList(out, typed)
	}
	return append(out, mustJSON(value)...)
}

var escaped = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&'
	}
	return table
}()

func appendText(out []byte, text string) []byte {
	for i := range len(text) {
		if escaped[text[i]] {
			return append(out, mustJSON(text)...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

func appendObject(out []byte, object map[string]any) []byte {
	if object == nil {
		return append(out, "null"...)
	}
	keys := make([]string, 0, 16)
	for key := range object {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	out = append(out, '{')
	for i, key := range keys {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendJSON(append(appendText(out, key), ':'), object[key])
	}
	return append(out, '}')
}

func appendList[T any](out []byte, list []T) []byte {
	if list == nil {
		return append(out, "null"...)
	}
	out = append(out, '[')
	for i, item := range list {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendJSON(out, item)
	}
	return append(out, ']')
}
