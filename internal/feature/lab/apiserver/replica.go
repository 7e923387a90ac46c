package apiserver

import (
	"maps"
	"strconv"
)

// Origin is a real API server that keeps the objects of a replica.
type Origin interface {
	// Get returns nil if there is no such object.
	Get(r *Resource, namespace, name string) (Object, error)
	// Write makes the write, provided that the object is still event.Old, and returns what was stored.
	Write(event Event) (Object, error)
}

// NewReplica returns a store that sends its writes to origin. It holds only what it has written
// and what Mirror gives it. This is how the real-parts lab runs OpenShift's API and controllers.
func NewReplica(origin Origin) *Store {
	s := NewStore()
	s.origin = origin
	return s
}

func (s *Store) commitToOrigin(event Event) error {
	stored, err := s.origin.Write(event)
	switch {
	case err == nil && event.Type == Deleted:
		s.Mirror(Deleted, event.Resource, event.Old)
	case err == nil:
		clear(event.Object)
		maps.Copy(event.Object, stored)
		s.Mirror(event.Type, event.Resource, stored)
	case IsConflict(err):
		current, failure := s.origin.Get(event.Resource, event.Object.Namespace(), event.Object.Name())
		if failure == nil && current != nil && versionOf(current) != versionOf(event.Old) {
			s.Mirror(Modified, event.Resource, current)
			return errChanged
		}
	}
	return err
}

// Mirror records in a replica what its origin holds. News older than what it has is ignored.
func (s *Store) Mirror(change EventType, r *Resource, object Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, key := s.tables[r], object.Key()
	event := Event{Type: Modified, Resource: r, Object: object, Old: t.entries[key].object, Revision: revisionOf(object)}
	switch held := revisionOf(event.Old); {
	case held > event.Revision, change == Deleted && event.Old == nil, change != Deleted && held == event.Revision:
		return
	case change == Deleted:
		event.Type = Deleted
	case event.Old == nil:
		event.Type = Added
	}
	s.revision = max(s.revision, event.Revision)
	t.index(key, event.Old, false)
	if delete(t.entries, key); change != Deleted {
		t.entries[key] = entry{object: object}
		t.index(key, object, true)
	}
	for subscriber := range s.subscribers {
		subscriber.offer(event)
	}
}

// Reach gives a replica's lists the version of its origin's. That of the newest object may be too old to watch from.
func (s *Store) Reach(version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	revision, _ := strconv.ParseInt(version, 10, 64) // with none, nothing changes
	s.revision = max(s.revision, revision)
}

func revisionOf(object Object) int64 {
	revision, _ := strconv.ParseInt(versionOf(object), 10, 64) // what is not stored has none
	return revision
}

// Route says what a request asks for, if its path names one of the resources.
func Route(method, path string) (Access, bool) {
	if c, found := route(method, path); found {
		return c.Access, true
	}
	return Access{}, false
}

// Source returns the resource whose stored objects this one shows, which for most is itself.
func (r *Resource) Source() *Resource {
	switch {
	case r == ImageStreamTags:
		return ImageStreams
	case r.computed:
		return views[r].stored
	}
	return r
}

// AdmitPod runs the admission plug-ins that OpenShift adds to Kubernetes' on a new pod, which they may change.
func (c *Client) AdmitPod(pod Object) error {
	if pod.Map("spec") == nil || pod.Get("metadata", "annotations", MirrorAnnotation) != nil {
		return nil
	}
	w := write{Client: c, resource: Pods, object: pod}
	pod.setDefault("default", "spec", "serviceAccountName")
	if err := w.mergeProjectSelector(); err != nil {
		return err
	}
	return w.requireConstraint()
}
