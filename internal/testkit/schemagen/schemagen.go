// Package schemagen makes JSON Schemas of Go types and their comments. It reads the module's source, so only tests use it.
package schemagen

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/explain"
)

// Generator keeps the packages that it has read.
type Generator struct {
	// Module is the module's path, and Root its folder.
	Module, Root string

	packages map[string]source
	faults   []error
}

// Generate describes what encoding/json makes of a type. released is the type's schema at the last release, or
// nil: a field added since is not required, because the documents of that release lack it.
func (g *Generator) Generate(t reflect.Type, released *explain.Schema) (*explain.Schema, error) {
	g.faults = nil
	s := g.schema(t, released, nil)
	s.Dialect = "https://json-schema.org/draft/2020-12/schema"
	return s, errors.Join(g.faults...)
}

// schema takes the types that it is inside of.
func (g *Generator) schema(t reflect.Type, released *explain.Schema, inside []reflect.Type) *explain.Schema {
	s := &explain.Schema{}
	var was explain.Schema
	if released != nil {
		was = *released
	}
	kind := t.Kind()
	switch {
	case kind == reflect.Pointer:
		s = g.schema(t.Elem(), released, inside)
		s.Type = append(s.Type[:min(1, len(s.Type))], "null")
	case t == reflect.TypeFor[time.Time]():
		s.Type, s.Format = explain.Types{"string"}, "date-time"
	case encodesItself(t), slices.Contains(inside, t):
		g.faults = append(g.faults, fmt.Errorf("%s encodes itself or holds itself, and has no schema", t))
	case kind == reflect.String:
		s.Type, s.Enum = explain.Types{"string"}, g.source(t).constants[t.Name()]
	case kind == reflect.Bool:
		s.Type = explain.Types{"boolean"}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		s.Type = explain.Types{"integer"}
	case kind == reflect.Float32 || kind == reflect.Float64:
		s.Type = explain.Types{"number"}
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		s.Type, s.Items = explain.Types{"array", "null"}, g.schema(t.Elem(), was.Items, inside)
	case kind == reflect.Map:
		s.Type, s.Values = explain.Types{"object", "null"}, g.schema(t.Elem(), was.Values, inside)
	case kind == reflect.Struct:
		s.Type, s.Properties, s.Description = explain.Types{"object"}, map[string]*explain.Schema{}, g.source(t).comments[t.Name()]
		g.addFields(s, t, released, append(inside, t))
	default:
		g.faults = append(g.faults, fmt.Errorf("%s has no schema; use a real type", t))
	}
	return s
}

func encodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func (g *Generator) addFields(s *explain.Schema, t reflect.Type, released *explain.Schema, inside []reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			g.addFields(s, field.Type, released, inside)
			continue
		case name == "-" || !field.IsExported():
			continue
		case name == "":
			g.faults = append(g.faults, fmt.Errorf("%s.%s has no name in its json tag", t, field.Name))
		}
		var was *explain.Schema
		if released != nil {
			was = released.Properties[name]
		}
		property := g.schema(field.Type, was, inside)
		if strings.Contains(options, "omit") {
			property.Type = property.Type[:min(1, len(property.Type))]
		} else if released == nil || slices.Contains(released.Required, name) {
			s.Required = append(s.Required, name)
		}
		// Go's comments begin with the Go name, and the reader knows the JSON one.
		if comment := g.source(t).comments[t.Name()+"."+field.Name]; comment != "" {
			property.Description = renamed(comment, field.Name, name)
		} else if property.Description != "" {
			property.Description = renamed(property.Description, field.Type.Name(), name)
		} else {
			g.faults = append(g.faults, fmt.Errorf("%s.%s needs a comment, which okdup explain shows", t, field.Name))
		}
		s.Properties[name] = property
	}
}

func renamed(comment, goName, name string) string {
	if rest, ok := strings.CutPrefix(comment, goName+" "); ok {
		return name + " " + rest
	}
	return comment
}
