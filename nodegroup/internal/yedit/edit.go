package yedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
)

// The actions. Any other word sets the value.
const (
	Append = "append"
	Update = "update"
)

// Fields are the keys that an edit may have.
var Fields = []string{"key", "value", "action", "value_type", "index", "curr_value", "curr_value_format"}

// Edit is one entry of a group's edits, with its value already given its type.
type Edit struct {
	Key    string
	Action string
	Value  pyvalue.Value
	// An update replaces the element that equals Current or, without that, the one at Index.
	Current, Index pyvalue.Value
}

// Skipped is the error of an edit that openshift-ansible passes over in silence. Any other error stops it.
type Skipped struct{ error }

func (s Skipped) Unwrap() error { return s.error }

// Why an edit is Skipped, besides ErrMalformedKey.
var (
	ErrNotList    = errors.New("append needs a list, and the key holds something else")
	ErrNoTarget   = errors.New("update needs an existing list or map, and the key holds neither")
	ErrNoSuchItem = errors.New("no element of the list equals curr_value")
)

// Why Parse fails.
var (
	ErrNoKey   = errors.New("it has no key")
	ErrNoValue = errors.New("it has no value")
	ErrNotYAML = errors.New("a value that is a string is read as YAML, and this one is not valid YAML")
)

// Parse reads one entry of a group's edits.
func Parse(entry pyvalue.Value) (Edit, error) {
	if entry.Kind() != pyvalue.Dict {
		return Edit{}, errors.New("it is not a dict")
	}
	key, _ := entry.Get("key")
	if key.Kind() != pyvalue.String || !key.Truth() {
		return Edit{}, ErrNoKey
	}
	edit := Edit{Key: key.String(), Action: field(entry, "action")}
	value, ok := entry.Get("value")
	if !ok {
		return edit, ErrNoValue
	}
	var err error
	if edit.Value, err = coerce(value, field(entry, "value_type")); err != nil || edit.Action != Update {
		return edit, err
	}
	edit.Index, _ = entry.Get("index")
	current, _ := entry.Get("curr_value")
	if edit.Current, err = coerce(current, ""); err == nil && edit.Current.Kind() != pyvalue.None {
		switch field(entry, "curr_value_format") {
		case "yaml":
			edit.Current, err = pyvalue.ParseYAML(edit.Current.String())
		case "json":
			if edit.Current.Kind() != pyvalue.String {
				return edit, errors.New("curr_value is no longer a string once read as YAML, so it cannot be read as JSON")
			}
			edit.Current, err = pyvalue.ParseJSON(edit.Current.String())
		}
	}
	if err != nil {
		return edit, errors.New("curr_value cannot be parsed")
	}
	return edit, nil
}

func field(entry pyvalue.Value, name string) string {
	if value, _ := entry.Get(name); value.Truth() {
		return value.String()
	}
	return ""
}

var booleanWords = strings.Fields("y Y n N yes Yes YES no No NO true True TRUE false False FALSE on On ON off Off OFF")

// coerce reads a string as YAML unless the type asks for a string. Strings inside lists and maps stay.
func coerce(value pyvalue.Value, valueType string) (pyvalue.Value, error) {
	wantsString := strings.Contains(valueType, "str")
	switch {
	case value.Kind() == pyvalue.Bool && wantsString:
		return pyvalue.NewString(value.String()), nil
	case value.Kind() != pyvalue.String:
		return value, nil
	case strings.Contains(valueType, "bool") && !slices.Contains(booleanWords, value.String()):
		return value, errors.New("value_type asks for a boolean, and the value is not true, false, yes, no, on or off")
	case wantsString || !value.Truth():
		return value, nil
	}
	parsed, err := pyvalue.ParseYAML(value.String())
	if err != nil {
		return value, ErrNotYAML
	}
	return parsed, nil
}

// Apply returns the edited document or, with an error, the document as it was.
func (e Edit) Apply(document pyvalue.Value) (pyvalue.Value, error) {
	path, err := ParseKey(e.Key)
	if errors.Is(err, ErrMalformedKey) {
		return document, Skipped{err}
	} else if err != nil {
		return document, err
	}
	old, err := path.find(document)
	if err != nil {
		return document, err
	}
	value := e.Value
	switch {
	case e.Action == Append && old.Kind() != pyvalue.List && old.Kind() != pyvalue.None:
		return document, Skipped{ErrNotList}
	case e.Action == Append:
		value = pyvalue.NewList(append(old.Items(), e.Value)...)
	case e.Action == Update:
		if value, err = e.updated(path, old); err != nil {
			return document, err
		}
	case old.Equal(value):
		return document, nil
	case len(path) == 0:
		return document, ErrNoKey
	}
	edited, err := path.put(0, document, value)
	if err != nil {
		return document, err
	}
	return edited, nil
}

func (e Edit) updated(path Path, old pyvalue.Value) (pyvalue.Value, error) {
	switch {
	case old.Kind() == pyvalue.Dict && e.Value.Kind() == pyvalue.Dict:
		return pyvalue.NewDict(append(old.Entries(), e.Value.Entries()...)...), nil
	case old.Kind() == pyvalue.Dict:
		return old, fmt.Errorf("%s is a map, so the value of an update must be one too", path)
	case old.Kind() != pyvalue.List:
		return old, Skipped{ErrNoTarget}
	}
	items := old.Items()
	switch {
	case e.Current.Truth():
		i := slices.IndexFunc(items, e.Current.Equal)
		if i < 0 {
			return old, Skipped{ErrNoSuchItem}
		}
		return replaced(items, i, e.Value), nil
	case e.Index.Kind() != pyvalue.None:
		index, ok := e.Index.Int()
		if !ok {
			return old, errors.New("index is not a whole number")
		}
		i, ok := position(old, int(index))
		if !ok {
			return old, noElement(path, old, int(index))
		}
		return replaced(items, i, e.Value), nil
	case slices.ContainsFunc(items, e.Value.Equal):
		return old, nil
	}
	return pyvalue.NewList(append(items, e.Value)...), nil
}

// replaced leaves an equal element alone, so 1 does not replace true.
func replaced(items []pyvalue.Value, i int, value pyvalue.Value) pyvalue.Value {
	if !items[i].Equal(value) {
		items[i] = value
	}
	return pyvalue.NewList(items...)
}

// Adds reports whether the edit, on a list, adds an element rather than replacing one.
func (e Edit) Adds() bool {
	return e.Action == Append || e.Action == Update && !e.Current.Truth() && e.Index.Kind() == pyvalue.None
}
