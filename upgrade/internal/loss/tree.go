package loss

import (
	"reflect"
	"slices"
	"strings"
)

// tree is an object of any kind, as JSON has it. A path is field names with dots between them.
type tree = map[string]any

func get(t tree, path string) any {
	var value any = t
	for name := range strings.SplitSeq(path, ".") {
		parent, _ := value.(tree)
		value = parent[name]
	}
	return value
}

// child returns the object at a path, or a nil map, which is safe to read and to delete from.
func child(t tree, path string) tree {
	value, _ := get(t, path).(tree)
	return value
}

func text(t tree, path string) string {
	value, _ := get(t, path).(string)
	return value
}

func list(t tree, path string) []any {
	value, _ := get(t, path).([]any)
	return value
}

func children(t tree, path string) (all []tree) {
	for _, item := range list(t, path) {
		if value, isTree := item.(tree); isTree {
			all = append(all, value)
		}
	}
	return all
}

func texts(t tree, path string) (all []string) {
	for _, item := range list(t, path) {
		if value, isText := item.(string); isText {
			all = append(all, value)
		}
	}
	return all
}

// holder returns the object that has the path's last field, and that field's name.
func holder(t tree, path string) (tree, string) {
	if i := strings.LastIndex(path, "."); i >= 0 {
		return child(t, path[:i]), path[i+1:]
	}
	return t, path
}

func remove(t tree, paths ...string) {
	for _, path := range paths {
		parent, name := holder(t, path)
		delete(parent, name)
	}
}

// removeItems takes objects out of a list.
func removeItems(t tree, path string, unwanted func(tree) bool) {
	if parent, name := holder(t, path); parent[name] != nil {
		parent[name] = slices.DeleteFunc(list(t, path), func(item any) bool {
			value, isTree := item.(tree)
			return isTree && unwanted(value)
		})
	}
}

// withoutZeros drops the zero values that protobuf stores and JSON omits. It is nil if nothing is left.
func withoutZeros(value any) any {
	switch value := value.(type) {
	case tree:
		kept := tree{}
		for name, field := range value {
			field = withoutZeros(field)
			if field != nil {
				kept[name] = field
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		if slices.ContainsFunc(value, func(item any) bool { return withoutZeros(item) != nil }) {
			return value
		}
	default:
		if value != "" && value != false {
			return value
		}
	}
	return nil
}

// same compares two values. As in the API, null and an empty list equal an absent field. An empty object does not: see emptyDir.
func same(a, b any) bool {
	treeA, isTreeA := a.(tree)
	treeB, isTreeB := b.(tree)
	if isTreeA && isTreeB {
		for name, value := range treeA {
			if !same(value, treeB[name]) {
				return false
			}
		}
		for name, value := range treeB {
			if _, compared := treeA[name]; !compared && !same(nil, value) {
				return false
			}
		}
		return true
	}
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	if (isListA || a == nil) && (isListB || b == nil) {
		return slices.EqualFunc(listA, listB, same)
	}
	return reflect.DeepEqual(a, b)
}
