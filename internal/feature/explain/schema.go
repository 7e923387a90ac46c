// Package explain looks up and describes the fields of okdup's JSON documents.
package explain

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/suggest"
	"github.com/okdup/okdup/schemas"
)

// Schema is the part of JSON Schema that the documents need.
type Schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        Types              `json:"type"`
	Format      string             `json:"format,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Values      *Schema            `json:"additionalProperties,omitempty"`
}

// Types is a type, followed by null if the value may be that.
type Types []string

func (t Types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

func (t *Types) UnmarshalJSON(text []byte) error {
	if *t = make(Types, 1); json.Unmarshal(text, &(*t)[0]) == nil {
		return nil
	}
	return json.Unmarshal(text, (*[]string)(t))
}

// Element is what a list or map holds at its innermost, or else the schema itself.
func (s *Schema) Element() *Schema {
	switch {
	case s.Items != nil:
		return s.Items.Element()
	case s.Values != nil:
		return s.Values.Element()
	}
	return s
}

// Documents lists their names, sorted.
func Documents() []string {
	// The pattern is well-formed.
	names, _ := fs.Glob(schemas.Files, "*.json")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".json")
	}
	return names
}

var otherNames = map[string]string{"event": "events", "finding": "findings", "manifest": "backup", "backup-manifest": "backup"}

// Lookup follows a path such as plan.findings.check, through lists and maps. Case does not count, nor do jq's brackets.
func Lookup(path string) (*Schema, error) {
	names := strings.Split(strings.Trim(strings.ReplaceAll(path, "[]", ""), "."), ".")
	if name, ok := otherNames[strings.ToLower(names[0])]; ok {
		names[0] = name
	}
	walked, err := choose(names[0], Documents(), "there is no document")
	if err != nil {
		return nil, err
	}
	text, err := schemas.Files.ReadFile(walked + ".json")
	if err != nil {
		return nil, err
	}
	s := &Schema{}
	if err := json.Unmarshal(text, s); err != nil {
		return nil, err
	}
	dialect := s.Dialect
	for _, name := range names[1:] {
		fields := s.Element().Properties
		if name, err = choose(name, slices.Sorted(maps.Keys(fields)), walked+" has no field"); err != nil {
			return nil, err
		}
		s, walked = fields[name], walked+"."+name
	}
	// A part is a schema in its own right.
	s.Dialect, s.Title = dialect, walked
	return s, nil
}

func choose(word string, known []string, complaint string) (string, error) {
	if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, word) }); i >= 0 {
		return known[i], nil
	}
	if meant := suggest.Closest(word, known); meant != "" {
		return "", fmt.Errorf("%s %q; did you mean %q?", complaint, word, meant)
	} else if len(known) == 0 {
		return "", fmt.Errorf("%s %q, nor any other", complaint, word)
	}
	return "", fmt.Errorf("%s %q; there are %s", complaint, word, strings.Join(known, ", "))
}
