// Package apiserver simulates the API of OpenShift 3.9 to 3.11, traps included.
// A Store is the data in etcd; each running master serves it through a Server.
package apiserver

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// EventType says what a write did to an object.
type EventType string

// The types of event, spelled as a watch sends them.
const (
	Added    EventType = "ADDED"
	Modified EventType = "MODIFIED"
	Deleted  EventType = "DELETED"
)

// Event is one write to the store.
type Event struct {
	Type     EventType
	Resource *Resource
	Object   Object // for Deleted, its last state
	Old      Object // nil for Added
	User     User
	Verb     string // create, update, delete or evict
	Revision int64
	// Subresource is the part that an update was for, if it has a door of its own.
	Subresource string
}

// historyLength is how far back a watch can start before it gets 410 Gone.
const historyLength = 1024

// Store holds every object of one cluster.
type Store struct {
	mu             sync.RWMutex
	revision       int64
	news           int64 // the last revision that was no heartbeat
	tables         map[*Resource]*table
	history        []Event
	subscribers    map[*Subscription]bool
	bells          map[string]map[*Bell]bool // by node
	expecting      sync.Map                  // bells, as keys
	servers        sync.Map                  // those that run, as keys
	hooks          []func(Event)
	epoch          int // rises when a release first serves; stamped on every write
	firstEpoch     map[string]int
	serviceNetwork netip.Prefix // set before the store is shared
	origin         Origin       // nil unless the store is a replica

	// admissions makes a check and the write that depends on it one step:
	// handing out a cluster IP, or spending a disruption budget.
	admissions sync.Mutex
}

type entry struct {
	object Object
	epoch  int
}

type index map[string]map[string]bool

func (i index) set(value, key string, present bool) {
	switch {
	case value == "":
	case present && i[value] == nil:
		i[value] = map[string]bool{key: true}
	case present:
		i[value][key] = true
	default:
		if delete(i[value], key); len(i[value]) == 0 {
			delete(i, value)
		}
	}
}

type table struct {
	entries                      map[string]entry
	byNamespace, byNode, byOwner index
}

func (t *table) index(key string, object Object, present bool) {
	t.byNamespace.set(object.Namespace(), key, present)
	t.byNode.set(object.Str("spec", "nodeName"), key, present)
	for _, owner := range object.List("metadata", "ownerReferences") {
		t.byOwner.set(owner.Str("uid"), key, present)
	}
}

func (t *table) objects(keys []string) []Object {
	objects := make([]Object, len(keys))
	for i, key := range keys {
		objects[i] = t.entries[key].object
	}
	return objects
}

// NewStore returns a store with nothing in it; Seed adds what a new cluster has.
func NewStore() *Store {
	return &Store{tables: emptyTables(), subscribers: map[*Subscription]bool{}, bells: map[string]map[*Bell]bool{},
		firstEpoch: map[string]int{}, serviceNetwork: netip.MustParsePrefix("172.30.0.0/16")}
}

func emptyTables() map[*Resource]*table {
	tables := make(map[*Resource]*table, len(resources))
	for _, r := range resources {
		tables[r] = &table{map[string]entry{}, index{}, index{}, index{}}
	}
	return tables
}

func keyOf(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// Key returns "namespace/name", or the name alone outside namespaces.
func (o Object) Key() string { return keyOf(o.Namespace(), o.Name()) }

func compareKeys(a, b Object) int { return strings.Compare(a.Key(), b.Key()) }

// Revision returns the number of the last write.
func (s *Store) Revision() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.revision
}

// News is Revision, but for heartbeats, which never pause in a large cluster.
func (s *Store) News() int64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.news
}

// Get returns an object, or nil.
func (s *Store) Get(r *Resource, namespace, name string) Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.tables[r].entries[keyOf(namespace, name)].object
}

// List returns a namespace's objects, or with no namespace all of them, ordered by key.
func (s *Store) List(r *Resource, namespace string) []Object {
	objects, _ := s.list(r, namespace, "")
	return objects
}

// PodsOn returns the pods bound to a node.
func (s *Store) PodsOn(node string) []Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.tables[Pods].objects(slices.Sorted(maps.Keys(s.tables[Pods].byNode[node])))
}

// Owned returns the objects that name uid as an owner.
func (s *Store) Owned(r *Resource, uid string) []Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.tables[r].objects(slices.Sorted(maps.Keys(s.tables[r].byOwner[uid])))
}

// list reads objects and the revision they belong to. A node, if given, narrows the search.
func (s *Store) list(r *Resource, namespace, node string) ([]Object, int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t := s.tables[r]
	var keys []string
	switch {
	case node != "":
		keys = slices.DeleteFunc(slices.Sorted(maps.Keys(t.byNode[node])), func(key string) bool {
			return namespace != "" && !strings.HasPrefix(key, namespace+"/")
		})
	case namespace != "":
		keys = slices.Sorted(maps.Keys(t.byNamespace[namespace]))
	default:
		keys = slices.Sorted(maps.Keys(t.entries))
	}
	return t.objects(keys), s.revision
}

// page is list for all namespaces, from a key on. It stops at the end of a namespace once so many objects are wanted.
func (s *Store) page(r *Resource, start string, enough int, wanted func(Object) bool) (objects []Object, revision int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t := s.tables[r]
	first, _, _ := strings.Cut(start, "/")
	var prefixes []string
	for namespace := range t.byNamespace {
		if prefix := namespace + "/"; namespace == first || prefix > start {
			prefixes = append(prefixes, prefix)
		}
	}
	slices.Sort(prefixes)
	for _, prefix := range prefixes {
		for _, key := range slices.Sorted(maps.Keys(t.byNamespace[prefix[:len(prefix)-1]])) {
			if object := t.entries[key].object; key >= start && wanted(object) {
				objects = append(objects, object)
			}
		}
		if len(objects) >= enough {
			break
		}
	}
	return objects, s.revision
}

// OnWrite has hook called after every write, on the writer's goroutine.
func (s *Store) OnWrite(hook func(Event)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = append(s.hooks, hook)
}

var errChanged = errors.New("the object changed after it was read")

func versionOf(object Object) string { return object.Str("metadata", "resourceVersion") }

// commit makes the write that event describes, provided that the stored object
// is still event.Old. It takes over event.Object, which must be a private copy.
func (s *Store) commit(event Event, release string) error {
	if s.origin != nil {
		return s.commitToOrigin(event)
	}
	s.mu.Lock()
	if versionOf(s.tables[event.Resource].entries[event.Object.Key()].object) != versionOf(event.Old) {
		s.mu.Unlock()
		return errChanged
	}
	s.writeLocked(&event, release)
	hooks := s.hooks
	s.mu.Unlock()

	for _, hook := range hooks {
		hook(event)
	}
	return nil
}

func (s *Store) writeLocked(event *Event, release string) {
	t, key := s.tables[event.Resource], event.Object.Key()
	s.revision++
	if event.Revision = s.revision; event.Resource != Nodes || event.Subresource != "status" || event.Object.Ready() != event.Old.Ready() {
		s.news = s.revision
	}
	event.Object.Set(strconv.FormatInt(s.revision, 10), "metadata", "resourceVersion")
	t.index(key, event.Old, false)
	if event.Type == Deleted {
		delete(t.entries, key)
	} else {
		t.entries[key] = entry{event.Object, s.epochOf(release)}
		t.index(key, event.Object, true)
	}
	if len(s.history) == 2*historyLength {
		s.history = slices.Clone(s.history[historyLength:])
	}
	s.history = append(s.history, *event)
	for subscriber := range s.subscribers {
		subscriber.offer(*event)
	}
	s.ringBells(*event)
}
