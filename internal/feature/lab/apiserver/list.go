package apiserver

import (
	"encoding/base64"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

type filter struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

func (c *call) filter() (filter, error) {
	query := c.request.URL.Query()
	f := filter{namespace: c.Namespace}
	var err error
	if f.labels, err = labels.Parse(query.Get("labelSelector")); err != nil {
		return f, badRequest("%v", err)
	}
	if f.fields, err = fields.ParseSelector(query.Get("fieldSelector")); err != nil {
		return f, badRequest("%v", err)
	}
	for _, requirement := range f.fields.Requirements() {
		if field := requirement.Field; field != "metadata.name" && field != "metadata.namespace" && !slices.Contains(selectableFields[c.Resource], field) {
			return f, badRequest("field label not supported: %s", field)
		}
	}
	return f, nil
}

func (f filter) matches(object Object) bool {
	return object != nil && (f.namespace == "" || object.Namespace() == f.namespace) &&
		f.labels.Matches(object.LabelSet()) && f.fields.Matches(fieldSet(object))
}

func (f filter) read(store *Store, r *Resource) ([]Object, int64) {
	node, _ := f.fields.RequiresExactMatch("spec.nodeName")
	objects, revision := store.readAll(r, f.namespace, node)
	return slices.DeleteFunc(objects, func(object Object) bool { return !f.matches(object) }), revision
}

// readFrom is read from a key on. It returns more objects than limit, if there are that many, and maybe not all.
func (f filter) readFrom(store *Store, r *Resource, start string, limit int) ([]Object, int64) {
	if _, onNode := f.fields.RequiresExactMatch("spec.nodeName"); r.Namespaced && !r.computed && f.namespace == "" && !onNode && limit < math.MaxInt32 {
		return store.page(r, start, limit+1, f.matches)
	}
	objects, revision := f.read(store, r)
	return slices.DeleteFunc(objects, func(object Object) bool { return object.Key() < start }), revision
}

// list serves later pages from the newest data, where etcd would keep to the first page's revision.
func (c *call) list() error {
	f, err := c.filter()
	if err != nil {
		return err
	}
	query := c.request.URL.Query()
	var position Object
	if token := query.Get("continue"); token != "" {
		data, _ := base64.RawURLEncoding.DecodeString(token) // what it leaves of a bad token is no JSON
		if position, err = ParseJSON(data); err != nil {
			return badRequest("continue key is not valid: %v", err)
		}
	}
	limit := 0
	if query.Has("limit") {
		if limit, err = strconv.Atoi(query.Get("limit")); err != nil {
			return badRequest("limit: %v", err)
		}
	}
	// Version 0 is answered from a cache that cannot page.
	if limit <= 0 || query.Get("resourceVersion") == "0" {
		limit = math.MaxInt32
	}
	objects, revision := f.readFrom(c.server.store, c.Resource, position.Str("start"), limit)
	if position != nil {
		revision = int64(position.Int("rv"))
	}
	meta := Object{"resourceVersion": strconv.FormatInt(revision, 10), "selfLink": c.request.URL.Path}
	if limit < len(objects) {
		meta["continue"] = base64.RawURLEncoding.EncodeToString(Object{"rv": revision, "start": objects[limit].Key()}.JSON())
		objects = objects[:limit]
	}
	items := make([]Object, len(objects))
	for i, object := range objects {
		items[i] = c.present(object)
		// The items of a list do not say what they are.
		delete(items[i], "kind")
		delete(items[i], "apiVersion")
	}
	respond(c.writer, http.StatusOK, Object{"kind": c.Resource.Kind + "List", "apiVersion": c.apiVersion, "metadata": meta, "items": items})
	return nil
}

func (c *call) watch() error {
	f, err := c.filter()
	if err != nil {
		return err
	}
	if c.Resource.computed {
		return errMethod
	}
	query := c.request.URL.Query()
	var present []Object
	var revision int64
	if version := query.Get("resourceVersion"); version == "" || version == "0" {
		present, revision = f.read(c.server.store, c.Resource)
	} else if revision, err = strconv.ParseInt(version, 10, 64); err != nil {
		return badRequest("invalid resource version %q", version)
	}
	var timeout <-chan time.Time
	if seconds, _ := strconv.Atoi(query.Get("timeoutSeconds")); seconds > 0 {
		timeout = time.After(time.Duration(seconds) * time.Second)
	}
	c.writer.Header().Set("Content-Type", "application/json")
	send := func(eventType EventType, object Object) {
		fmt.Fprintf(c.writer, "%s\n", Object{"type": eventType, "object": object}.JSON())
	}
	subscription := c.server.store.watchSince(c.Resource, revision)
	if subscription == nil {
		// A watch that comes too late still gets 200; the 410 is in the stream.
		send("ERROR", (&StatusError{Code: http.StatusGone, Reason: "Gone", Message: fmt.Sprintf("too old resource version: %d", revision)}).object())
		return nil
	}
	defer subscription.Close()
	for _, object := range present {
		send(Added, c.present(object))
	}
	for http.NewResponseController(c.writer).Flush() == nil {
		select {
		case <-subscription.Wake():
		case <-timeout:
			return nil
		case <-c.server.closed:
			return nil
		case <-c.request.Context().Done():
			return nil
		}
		for _, event := range subscription.Take() {
			switch was, is := f.matches(event.Old), event.Type != Deleted && f.matches(event.Object); {
			case was && is:
				send(Modified, c.present(event.Object))
			case is:
				send(Added, c.present(event.Object))
			case was:
				send(Deleted, c.present(event.Object))
			}
		}
	}
	return nil
}
