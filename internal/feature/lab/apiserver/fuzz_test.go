package apiserver

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/okdup/okdup/internal/testkit/seeded"
)

const fuzzedObjects = `
{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: a}, spec: {containers: [{name: c, image: i}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: a},
 spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}
---
{apiVersion: image.openshift.io/v1, kind: ImageStreamTag, metadata: {namespace: default, name: "a:1"}, tag: {from: {kind: DockerImage, name: i}}}`

// FuzzRequest checks that every request gets a Status or an object, and that a refused one changes nothing.
func FuzzRequest(f *testing.F) {
	methods := []string{"GET", "POST", "PUT", "DELETE", "PATCH merge-patch", "PATCH strategic-merge-patch", "PATCH json-patch"}
	for method := range methods {
		for _, path := range []string{"/api/v1/namespaces/default/pods/a", "/api/v1/namespaces/default/pods/a/eviction",
			"/apis/apps/v1/namespaces/default/deployments/a/status", "/oapi/v1/namespaces/default/rolebindings", "/oapi/v1/namespaces/default/imagestreamtags/a:1"} {
			for _, body := range []string{`null`, `{"metadata":{"name":"a"},"spec":{"containers":[{"name":"c","$patch":"delete"}]}}`, `[{"op":"replace","path":"","value":null}]`} {
				f.Add(uint8(method), path, body)
			}
		}
	}
	stocked := NewStore()
	if err := errors.Join(stocked.Seed(StockConfig{}), stocked.As(Admin).CreateAll(fuzzedObjects)); err != nil {
		f.Fatal(err)
	}
	snapshot := stocked.Snapshot()
	f.Fuzz(func(t *testing.T, choice uint8, path, body string) {
		method, patch, _ := strings.Cut(methods[int(choice)%len(methods)], " ")
		call, found := route(method, "/"+strings.Trim(path, "/"))
		if !found {
			return
		}
		store := NewStore()
		if err := store.Restore(snapshot); err != nil {
			t.Fatal(err)
		}
		answer := httptest.NewRecorder()
		call.server, call.client, call.writer = NewServer(store, Config{}), store.As(Admin), answer
		call.request = httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
		if patch != "" {
			call.request.Header.Set("Content-Type", "application/"+patch+"+json")
		}
		if err := call.serve(); err == nil && answer.Body.Len() == 0 {
			t.Error("no answer")
		} else if err != nil && store.Revision() != stocked.Revision() {
			t.Errorf("refused with %v, but wrote", err)
		}
	})
}

func FuzzParseObjects(f *testing.F) {
	f.Add([]byte(fuzzedObjects))
	f.Add([]byte(`{"kind":"List","items":[{"a":1.5},null,3]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		objects, _ := ParseObjects(data)
		for _, object := range objects {
			if again, err := ParseJSON(object.JSON()); err != nil || !reflect.DeepEqual(again, object) {
				t.Errorf("%v came back as %v, %v", object, again, err)
			}
		}
	})
}

func TestMergeSetsWhatThePatchNamesAndNothingElse(t *testing.T) {
	keys := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	seeded.Check(t, func(t *rapid.T) {
		before := rapid.MapOf(keys, rapid.String()).Draw(t, "before")
		patch := rapid.MapOf(keys, rapid.Ptr(rapid.String(), true)).Draw(t, "patch")
		got := Object(merge(Object{"data": before}.Clone(), Object{"data": patch}.Clone(), false)).StringMap("data")
		for key, value := range patch {
			if delete(before, key); value != nil {
				before[key] = *value
			}
		}
		if !reflect.DeepEqual(got, before) {
			t.Fatalf("got %q, want %q", got, before)
		}
	})
}
