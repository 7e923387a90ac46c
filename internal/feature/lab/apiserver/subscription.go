package apiserver

import (
	"slices"
	"sync"
)

// Subscription queues the store's events for one reader. It never holds up a writer.
type Subscription struct {
	store     *Store
	resources []*Resource
	wake      chan struct{}

	mu     sync.Mutex
	queued []Event
}

// Watch starts queueing events on the given resources, or on all if none is given.
func (s *Store) Watch(resources ...*Resource) *Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.watchLocked(resources)
}

func (s *Store) watchLocked(resources []*Resource) *Subscription {
	subscription := &Subscription{store: s, resources: resources, wake: make(chan struct{}, 1)}
	s.subscribers[subscription] = true
	return subscription
}

// watchSince also queues the events after a revision. It returns nil if those are forgotten.
func (s *Store) watchSince(r *Resource, revision int64) *Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	if revision < s.revision-int64(len(s.history)) {
		return nil
	}
	subscription := s.watchLocked([]*Resource{r})
	for _, event := range s.history {
		if event.Revision > revision {
			subscription.offer(event)
		}
	}
	return subscription
}

func (s *Subscription) offer(event Event) {
	if len(s.resources) > 0 && !slices.Contains(s.resources, event.Resource) {
		return
	}
	s.mu.Lock()
	s.queued = append(s.queued, event)
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Wake receives a value when Take may have something.
func (s *Subscription) Wake() <-chan struct{} { return s.wake }

// Take empties the queue.
func (s *Subscription) Take() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := s.queued
	s.queued = nil
	return events
}

// Close stops the queueing.
func (s *Subscription) Close() {
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	delete(s.store.subscribers, s)
}

// Subscribe calls handle for each later event, in order, on a goroutine of its
// own, so handle may use the store. Cancel does not wait for a call under way.
func (s *Store) Subscribe(handle func(Event), resources ...*Resource) (cancel func()) {
	subscription := s.Watch(resources...)
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-subscription.Wake():
			}
			for _, event := range subscription.Take() {
				select {
				case <-done:
					return
				default:
					handle(event)
				}
			}
		}
	}()
	return sync.OnceFunc(func() {
		subscription.Close()
		close(done)
	})
}
