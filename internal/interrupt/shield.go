// Package interrupt keeps an interrupt from ending a run while a service is stopped and its successor has not started.
package interrupt

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// ErrUnproven is part of an interrupt that ended the wait for a service that had just been started.
var ErrUnproven = errors.New("the service was started, and not yet seen to work")

// Shield is a context that ends with its parent, but not while any host is held.
type Shield struct {
	context.Context
	parent  context.Context
	cancel  context.CancelFunc
	detach  func() bool
	outages *Outages

	mu   sync.Mutex
	held map[string]bool
}

// NewShield holds no host yet. The caller must Close it.
func NewShield(parent context.Context) *Shield {
	s := &Shield{parent: parent, outages: outagesOf(parent), held: map[string]bool{}}
	s.Context, s.cancel = context.WithCancel(context.WithoutCancel(parent))
	s.detach = context.AfterFunc(parent, s.settle)
	return s
}

// Err knows of the parent's end as soon as that has happened.
func (s *Shield) Err() error {
	s.settle()
	if err := s.Context.Err(); err != nil {
		return cmp.Or(s.parent.Err(), err)
	}
	return nil
}

func (s *Shield) settle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) == 0 && s.parent.Err() != nil {
		s.cancel()
	}
}

// Hold is called before a service of the host stops. If it fails the run has ended, and nothing may be stopped.
func (s *Shield) Hold(host string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.parent.Err(); err != nil && len(s.held) == 0 {
		return err
	}
	s.held[host] = true
	s.outages.begin(host)
	return nil
}

// TakeOver holds a host in place of another shield.
func (s *Shield) TakeOver(from *Shield, host string) error {
	if err := s.Hold(host); err != nil {
		return err
	}
	from.drop(host)
	return nil
}

// Started notes that the host's services run again. The host stays held, but the process may now be ended.
func (s *Shield) Started(host string) { s.outages.end(host) }

// Release lets the shield end, unless another host is held.
func (s *Shield) Release(host string) {
	s.Started(host)
	s.drop(host)
}

func (s *Shield) drop(host string) {
	s.mu.Lock()
	delete(s.held, host)
	s.mu.Unlock()
	s.settle()
}

// Close ends the shield, whatever is held.
func (s *Shield) Close() {
	s.detach()
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	for host := range s.held {
		s.outages.end(host)
	}
}
