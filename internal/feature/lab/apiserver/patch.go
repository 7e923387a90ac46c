package apiserver

import (
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

// parsePatch returns a function that patches a private copy of an object.
func parsePatch(mediaType string, data []byte) (func(Object) (Object, error), error) {
	switch mediaType {
	case "application/json-patch+json":
		patch, err := jsonpatch.DecodePatch(data)
		if err != nil {
			return nil, badRequest("%v", err)
		}
		return func(object Object) (Object, error) {
			// A failed operation, even a "test", is a 500.
			patched, err := patch.Apply(object.JSON())
			if err != nil {
				return nil, err
			}
			return ParseJSON(patched)
		}, nil
	case "application/merge-patch+json", "application/strategic-merge-patch+json":
		patch, err := ParseJSON(data)
		if err != nil || patch == nil {
			return nil, badRequest("the patch is not a JSON object")
		}
		return func(object Object) (Object, error) {
			return merge(object, patch.Clone(), strings.Contains(mediaType, "strategic")), nil
		}, nil
	}
	return nil, unsupportedMedia("application/json-patch+json, application/merge-patch+json, application/strategic-merge-patch+json")
}

// mergeKeys names the lists that a strategic patch merges item by item, and
// the fields that may identify an item.
var mergeKeys = map[string][]string{
	"containers": {"name"}, "initContainers": {"name"}, "env": {"name"}, "volumes": {"name"}, "imagePullSecrets": {"name"},
	"secrets": {"name"}, "volumeMounts": {"mountPath"}, "ports": {"containerPort", "port"}, "conditions": {"type"},
	"addresses": {"type"}, "ownerReferences": {"uid"},
}

func merge(object, patch Object, strategic bool) map[string]any {
	if object == nil || strategic && patch["$patch"] == "replace" {
		object = Object{}
	}
	for key, value := range patch {
		switch {
		case strategic && strings.HasPrefix(key, "$"):
		case value == nil:
			delete(object, key)
		case patch.Map(key) != nil:
			object[key] = merge(object.Map(key), patch.Map(key), strategic)
		case strategic && mergeKeys[key] != nil && len(patch.List(key)) > 0:
			object.Set(mergeList(object.List(key), patch.List(key), mergeKeys[key]), key)
		default:
			object[key] = value
		}
	}
	return object
}

func mergeList(items, patches []Object, keys []string) []Object {
	for _, patch := range patches {
		at := slices.IndexFunc(items, func(item Object) bool {
			return slices.ContainsFunc(keys, func(key string) bool {
				return patch[key] != nil && string(mustJSON(item[key])) == string(mustJSON(patch[key]))
			})
		})
		switch remove := patch["$patch"] == "delete"; {
		case remove && at >= 0:
			items = slices.Delete(items, at, at+1)
		case at >= 0:
			items[at] = merge(items[at], patch, true)
		case !remove:
			items = append(items, merge(nil, patch, true))
		}
	}
	return items
}
