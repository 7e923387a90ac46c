package apiserver

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

func TestObjectsEncodeAsTheLibraryDoes(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := func() string { return rapid.String().Draw(t, "text") }
		object := Object{text(): text(), "list": []any{text(), nil, true, rapid.Int64().Draw(t, "n"), 0.5, Object(nil), []any(nil)}, "map": map[string]any{text(): []Object{{}}}}
		if got, want := object.JSON(), mustJSON(object); !bytes.Equal(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestPagesAddUpToTheList(t *testing.T) {
	store, everything := NewStore(), filter{labels: labels.Everything(), fields: fields.Everything()}
	for _, namespace := range []string{"a", "a-b", "a0", "ab", "b"} {
		for i := range 3 {
			store.Load([]Object{Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": Object{"namespace": namespace, "name": fmt.Sprint("m", i)}}.Clone()})
		}
	}
	for limit := 1; limit <= 16; limit++ {
		var got []Object
		for start, more := "", true; more; {
			page, _ := everything.readFrom(store, ConfigMaps, start, limit)
			if more = len(page) > limit; more {
				page, start = page[:limit], page[limit].Key()
			}
			got = append(got, page...)
		}
		if !slices.EqualFunc(got, store.List(ConfigMaps, ""), func(a, b Object) bool { return a.Key() == b.Key() }) {
			t.Errorf("pages of %d give %v", limit, got)
		}
	}
}
