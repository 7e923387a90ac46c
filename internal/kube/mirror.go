package kube

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// stored is an object that a mirror can hold.
type stored interface{ meta() Meta }

// mirror is a list that a watch keeps current for a while. A master that has lost etcd keeps its watches
// open and silent, so none is trusted for long.
type mirror[T stored] struct {
	// holds picks the objects that are worth keeping.
	holds func(*T) bool
	// ended is done once the objects are no longer kept current.
	ended context.Context
	end   context.CancelFunc

	mu      sync.Mutex
	objects map[string]T
	// version is that of the last change that it has seen.
	version string
}

func newMirror[T stored](objects []T, version string, holds func(*T) bool) *mirror[T] {
	m := &mirror[T]{holds: holds, objects: map[string]T{}}
	for _, object := range objects {
		m.note(object, false)
	}
	m.version = version
	return m
}

// current is false for a nil mirror.
func (m *mirror[T]) current() bool { return m != nil && m.ended.Err() == nil }

// list is sorted by namespace and name.
func (m *mirror[T]) list() (objects []T, version string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(m.objects)) {
		objects = append(objects, m.objects[id])
	}
	return objects, m.version
}

// watch follows the collection in the background, until its life is over or anything fails.
func (m *mirror[T]) watch(ctx context.Context, c *Client, collection string, filter url.Values, life time.Duration) {
	m.ended, m.end = context.WithTimeout(context.WithoutCancel(ctx), life)
	servers := *c.servers.Load()
	server := servers[int(c.preferred.Load())%len(servers)]
	query := url.Values{"watch": {"true"}, "resourceVersion": {m.version}, "timeoutSeconds": {strconv.Itoa(int(life.Seconds()))}}
	maps.Copy(query, filter)
	path := collection + "?" + query.Encode()
	c.log.Printf("%s %s api GET %s: begun", time.Now().UTC().Format(time.RFC3339), server.name, path)
	go func() {
		defer m.end()
		m.follow(server, path)
	}()
}

func (m *mirror[T]) follow(server *Server, path string) {
	response, err := server.open(m.ended, http.MethodGet, path, "", nil)
	if err != nil {
		return
	}
	defer response.Body.Close()
	events := jsontext.NewDecoder(response.Body, lenient)
	for response.StatusCode == http.StatusOK {
		var event struct {
			Type   string
			Object T
		}
		if json.UnmarshalDecode(events, &event) != nil || !slices.Contains([]string{"ADDED", "MODIFIED", "DELETED"}, event.Type) {
			return
		}
		m.note(event.Object, event.Type == "DELETED")
	}
}

func (m *mirror[T]) note(object T, deleted bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	meta := object.meta()
	m.version = meta.ResourceVersion
	if deleted || !m.holds(&object) {
		delete(m.objects, meta.ID())
	} else {
		m.objects[meta.ID()] = object
	}
}
