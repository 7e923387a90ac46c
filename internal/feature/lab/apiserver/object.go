package apiserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Object is an API object, or a part of one, as JSON has it. Objects that come
// from the store are shared: Clone one before changing it. Reading a nil Object
// or a missing path gives zero values.
type Object map[string]any

// ParseObjects reads YAML documents or JSON, and opens up any List among them.
func ParseObjects(data []byte) ([]Object, error) {
	var objects []Object
	documents := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if !json.Valid(document) {
			if document, err = yaml.YAMLToJSON(document); err != nil {
				return nil, err
			}
		}
		object, err := ParseJSON(document)
		if err != nil {
			return nil, err
		}
		if _, isList := object["items"]; isList {
			objects = append(objects, object.List("items")...)
		} else if object != nil {
			objects = append(objects, object)
		}
	}
}

// ParseJSON reads one object.
func ParseJSON(data []byte) (Object, error) {
	var object Object
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	return object.Clone(), nil
}

// Clone returns a deep copy made only of JSON's own types, with whole numbers as int64.
func (o Object) Clone() Object {
	if o == nil {
		return nil
	}
	clone := make(Object, len(o))
	for key, value := range o {
		clone[key] = cloneValue(value)
	}
	return clone
}

func cloneValue(value any) any {
	switch typed := value.(type) {
	case nil, string, bool, int64:
		return value
	case int:
		return int64(typed)
	case float64:
		if typed == math.Trunc(typed) && math.Abs(typed) < 1<<62 {
			return int64(typed)
		}
		return value
	case Object:
		return cloneValue(map[string]any(typed))
	case map[string]any:
		if typed == nil {
			return nil
		}
		return map[string]any(Object(typed).Clone())
	case []any:
		return cloneList(typed)
	case []Object:
		return cloneList(typed)
	case []string:
		return cloneList(typed)
	}
	var plain any
	if err := json.Unmarshal(mustJSON(value), &plain); err != nil {
		panic(err)
	}
	return cloneValue(plain)
}

func cloneList[T any](list []T) []any {
	clone := make([]any, len(list))
	for i, item := range list {
		clone[i] = cloneValue(item)
	}
	return clone
}

func mustJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("an API object holds a value that JSON cannot: %v", err))
	}
	return data
}

// JSON returns the object's encoding, with keys in order.
func (o Object) JSON() []byte { return appendObject(make([]byte, 0, 1024), o) }

// Decode fills a Go value by its json tags.
func (o Object) Decode(into any) error { return json.Unmarshal(o.JSON(), into) }

func asObject(value any) Object {
	if object, ok := value.(map[string]any); ok {
		return object
	}
	object, _ := value.(Object)
	return object
}

// Get returns the value at a path of keys, or nil.
func (o Object) Get(path ...string) any {
	var value any = map[string]any(o)
	for _, key := range path {
		value = asObject(value)[key]
	}
	return value
}

// Str returns the text at a path.
func (o Object) Str(path ...string) string {
	text, _ := o.Get(path...).(string)
	return text
}

// Int returns the whole number at a path.
func (o Object) Int(path ...string) int {
	number, _ := cloneValue(o.Get(path...)).(int64)
	return int(number)
}

// Bool returns the truth value at a path.
func (o Object) Bool(path ...string) bool { return o.Get(path...) == true }

// Map returns the object at a path, not a copy of it.
func (o Object) Map(path ...string) Object { return asObject(o.Get(path...)) }

// List returns the objects in the list at a path, not copies of them.
func (o Object) List(path ...string) []Object {
	items, _ := o.Get(path...).([]any)
	objects := make([]Object, 0, len(items))
	for _, item := range items {
		if object := asObject(item); object != nil {
			objects = append(objects, object)
		}
	}
	return objects
}

// Strings returns the texts in the list at a path.
func (o Object) Strings(path ...string) []string {
	items, _ := o.Get(path...).([]any)
	var texts []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// StringMap returns a copy of the map of texts at a path.
func (o Object) StringMap(path ...string) map[string]string {
	source := o.Map(path...)
	texts := make(map[string]string, len(source))
	for key := range source {
		texts[key] = source.Str(key)
	}
	return texts
}

// Set stores a copy of value at a path, making the maps on the way. Nil removes the key.
func (o Object) Set(value any, path ...string) {
	if value = cloneValue(value); value == nil {
		o.Remove(path...)
		return
	}
	last := len(path) - 1
	for _, key := range path[:last] {
		if o.Map(key) == nil {
			o[key] = map[string]any{}
		}
		o = o.Map(key)
	}
	o[path[last]] = value
}

// Remove deletes the key at a path, if it is there.
func (o Object) Remove(path ...string) {
	delete(o.Map(path[:len(path)-1]...), path[len(path)-1])
}

func (o Object) setDefault(value any, path ...string) {
	if current := o.Get(path...); current == nil || current == "" {
		o.Set(value, path...)
	}
}

// Kind returns the object's kind.
func (o Object) Kind() string { return o.Str("kind") }

// Name returns metadata.name.
func (o Object) Name() string { return o.Str("metadata", "name") }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.Str("metadata", "namespace") }

// UID returns metadata.uid.
func (o Object) UID() string { return o.Str("metadata", "uid") }

// Labels returns a copy of the object's labels.
func (o Object) Labels() map[string]string { return o.StringMap("metadata", "labels") }

// Annotation returns one annotation.
func (o Object) Annotation(key string) string { return o.Str("metadata", "annotations", key) }

// Terminating reports whether the object's deletion has begun.
func (o Object) Terminating() bool { return o.Get("metadata", "deletionTimestamp") != nil }

// Finished reports whether a pod has stopped for good.
func (o Object) Finished() bool {
	phase := o.Str("status", "phase")
	return phase == "Succeeded" || phase == "Failed"
}

// Controller returns the owner that manages the object; all are empty if none does.
func (o Object) Controller() (kind, name, uid string) {
	for _, owner := range o.List("metadata", "ownerReferences") {
		if owner.Bool("controller") {
			return owner.Str("kind"), owner.Str("name"), owner.Str("uid")
		}
	}
	return "", "", ""
}

// Condition returns the status condition of a type, or nil.
func (o Object) Condition(conditionType string) Object {
	for _, condition := range o.List("status", "conditions") {
		if condition.Str("type") == conditionType {
			return condition
		}
	}
	return nil
}

// Ready reports whether a pod's or a node's Ready condition is True.
func (o Object) Ready() bool { return o.Condition("Ready").Str("status") == "True" }

// SetCondition adds or changes a status condition. Its time moves only when its status does.
func (o Object) SetCondition(conditionType, status, reason, message string) {
	if o.Condition(conditionType) == nil {
		o.Set(append(o.List("status", "conditions"), Object{"type": conditionType}), "status", "conditions")
	}
	condition := o.Condition(conditionType)
	if condition.Str("status") != status {
		condition["status"], condition["lastTransitionTime"] = status, Timestamp(time.Now())
	}
	for key, text := range map[string]string{"reason": reason, "message": message} {
		if condition[key] = text; text == "" {
			delete(condition, key)
		}
	}
}

// Containers returns a pod spec's init containers and containers.
func (o Object) Containers() []Object {
	return slices.Concat(o.List("initContainers"), o.List("containers"))
}

// Timestamp writes a time as the API does.
func Timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
