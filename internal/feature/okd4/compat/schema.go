// Package compat finds the changes of a schema that break a promise: fields and values may be added, and
// are never removed, renamed or narrowed. It compares CRDs, and okdup's own JSON Schemas.
package compat

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/okd4/manifest"
)

// Aliases can make a small file into a schema without end.
const (
	deepest   = 200
	mostParts = 500_000
)

// Schema is an OpenAPI or JSON Schema, without what only documents it. Values are held as canonical JSON.
type Schema struct {
	line int
	// types is sorted, and empty if any will do.
	types      []string
	properties map[string]*Schema
	required   []string
	// items is for a list's elements, and values for those of a map.
	items, values *Schema
	enum          []string
	// rules are the expressions of x-kubernetes-validations.
	rules  []string
	bounds map[string]*big.Float
	// flags holds the keywords that are true, and closed for additionalProperties: false.
	flags map[string]bool
	// other holds every other keyword, and lines the place of all.
	other map[string]string
	lines map[string]int
}

const (
	nullable    = "nullable"
	preserves   = "x-kubernetes-preserve-unknown-fields"
	intOrString = "x-kubernetes-int-or-string"
	validations = "x-kubernetes-validations"
	listType    = "x-kubernetes-list-type"
	listKeys    = "x-kubernetes-list-map-keys"
	mapType     = "x-kubernetes-map-type"
	embedded    = "x-kubernetes-embedded-resource"
	additional  = "additionalProperties"
	closed      = "closed"
)

var (
	typeNames   = []string{"array", "boolean", "integer", "number", "object", "string", "null"}
	notes       = []string{"description", "title", "example", "examples", "externalDocs", "$schema", "$id", "$comment"}
	upperBounds = []string{"maximum", "maxLength", "maxItems", "maxProperties"}
	lowerBounds = []string{"minimum", "minLength", "minItems", "minProperties"}
	// narrowingFlags refuse values when they are true.
	narrowingFlags = []string{"exclusiveMaximum", "exclusiveMinimum", "uniqueItems"}
)

// fault is a part of the input that is not what it has to be.
type fault struct {
	line    int
	message string
}

func (f *fault) Error() string { return fmt.Sprintf("line %d: %s", f.line, f.message) }

// reader keeps the first fault, and answers with zero values from then on.
type reader struct {
	parts int
	fault *fault
}

func (r *reader) fail(v manifest.Value, format string, args ...any) {
	if r.fault == nil {
		r.fault = &fault{v.Line(), fmt.Sprintf(format, args...)}
	}
}

// ParseSchema reads one schema in JSON or YAML.
func ParseSchema(text []byte) (*Schema, error) {
	file := manifest.Parse("", text)
	if err := file.Findings.Err(); err != nil {
		return nil, err
	}
	if len(file.Documents) != 1 {
		return nil, fmt.Errorf("%d documents, where one schema is wanted", len(file.Documents))
	}
	var r reader
	s := r.schema(file.Documents[0], 0)
	if r.fault != nil {
		return nil, r.fault
	}
	return s, nil
}

func (r *reader) schema(v manifest.Value, depth int) *Schema {
	s := &Schema{line: v.Line(), properties: map[string]*Schema{}, bounds: map[string]*big.Float{}, flags: map[string]bool{}, other: map[string]string{}, lines: map[string]int{}}
	if r.parts++; depth > deepest || r.parts > mostParts {
		r.fail(v, "the schema is too deep or too large, or holds itself")
	} else if !v.IsMap() && !v.IsNull() {
		r.fail(v, "a schema has to be a map")
	}
	for key, value := range v.Fields() {
		if r.fault != nil {
			break
		}
		if !value.IsNull() && !slices.Contains(notes, key) {
			s.lines[key] = value.Line()
			r.keyword(s, key, value, depth)
		}
	}
	for _, name := range s.types {
		if !slices.Contains(typeNames, name) {
			r.fail(v.Get("type"), "the type %.40q is not one of %s", name, strings.Join(typeNames, ", "))
		}
	}
	s.normalise()
	return s
}

func (r *reader) keyword(s *Schema, key string, v manifest.Value, depth int) {
	switch {
	case key == "type" && v.IsScalar():
		s.types = strings.Fields(v.Text())
	case key == "type":
		s.types = r.texts(key, v)
	case key == "required":
		s.required = r.texts(key, v)
	case key == "properties":
		if !v.IsMap() {
			r.fail(v, "properties has to be a map")
		}
		for name, property := range v.Fields() {
			s.properties[name] = r.schema(property, depth+1)
		}
	case key == "items" && v.IsMap():
		s.items = r.schema(v, depth+1)
	case key == additional && v.IsMap():
		s.values = r.schema(v, depth+1)
	case key == additional:
		open := r.boolean(key, v)
		s.flags[additional], s.flags[closed] = open, !open
	case key == "enum":
		s.enum = nil
		for _, item := range r.list(key, v) {
			s.enum = append(s.enum, r.canonical(key, item))
		}
	case key == validations:
		s.rules = nil
		for _, item := range r.list(key, v) {
			rule := item.Get("rule").Text()
			if r.boolean("optionalOldSelf", item.Get("optionalOldSelf")) {
				rule += " (also on creation)"
			}
			s.rules = append(s.rules, rule)
		}
	case slices.Contains(upperBounds, key) || slices.Contains(lowerBounds, key):
		text := r.canonical(key, v)
		n, _, err := big.ParseFloat(text, 10, 128, big.ToNearestEven)
		if err != nil {
			r.fail(v, "%s has to be a number", key)
		} else if n.Sign() != 0 || !slices.Contains(lowerBounds[1:], key) {
			s.bounds[key] = n
		}
	case slices.Contains([]string{nullable, preserves, intOrString, embedded}, key), slices.Contains(narrowingFlags, key) && v.Decode(new(bool)) == nil:
		s.flags[key] = r.boolean(key, v)
	default:
		s.other[key] = r.canonical(key, v)
	}
}

// normalise makes equal what the server, or a validator, treats alike.
func (s *Schema) normalise() {
	if i := slices.Index(s.types, "null"); i >= 0 && len(s.types) > 1 {
		s.types, s.flags[nullable] = slices.Delete(s.types, i, i+1), true
	}
	switch either := s.other["anyOf"] == `[{"type":"integer"},{"type":"string"}]` || s.other["anyOf"] == `[{"type":"string"},{"type":"integer"}]`; {
	case either:
		delete(s.other, "anyOf")
		fallthrough
	case s.flags[intOrString]:
		s.types = []string{"integer", "string"}
	case s.types == nil && (len(s.properties) > 0 || s.values != nil):
		// v1beta1 let the obvious go unsaid.
		s.types = []string{"object"}
	case s.types == nil && s.items != nil:
		s.types = []string{"array"}
	}
	slices.Sort(s.types)
	for key, usual := range map[string]string{listType: `"atomic"`, mapType: `"granular"`, "pattern": `""`, "format": `""`} {
		if s.other[key] == usual {
			delete(s.other, key)
		}
	}
}

func (r *reader) list(key string, v manifest.Value) []manifest.Value {
	if !v.IsList() && !v.IsNull() {
		r.fail(v, "%s has to be a list", key)
	}
	return v.Items()
}

func (r *reader) texts(key string, v manifest.Value) []string {
	var texts []string
	for _, item := range r.list(key, v) {
		if !item.IsScalar() {
			r.fail(item, "%s has to be a list of names", key)
		}
		texts = append(texts, item.Text())
	}
	return texts
}

func (r *reader) boolean(key string, v manifest.Value) (on bool) {
	if v.Decode(&on) != nil {
		r.fail(v, "%s has to be true or false, without quotes", key)
	}
	return on
}

func (r *reader) canonical(key string, v manifest.Value) string {
	text, err := json.Marshal(r.plain(v, 0))
	if err != nil {
		r.fail(v, "%s holds a value that JSON cannot", key)
	}
	return unescaped.Replace(string(text))
}

// plain is the value as the server gets it, where every key and every date is text.
func (r *reader) plain(v manifest.Value, depth int) any {
	if r.parts++; depth > deepest || r.parts > mostParts {
		r.fail(v, "the value is too deep or too large, or holds itself")
	}
	switch {
	case r.fault != nil:
		return nil
	case v.IsMap():
		fields := map[string]any{}
		for key, value := range v.Fields() {
			fields[key] = r.plain(value, depth+1)
		}
		return fields
	case v.IsList():
		items := []any{}
		for _, item := range v.Items() {
			items = append(items, r.plain(item, depth+1))
		}
		return items
	}
	var scalar any
	if err := v.Decode(&scalar); err != nil {
		r.fail(v, "the value does not fit its tag")
	}
	if _, isDate := scalar.(time.Time); isDate {
		return v.Text()
	}
	return scalar
}

var unescaped = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")
