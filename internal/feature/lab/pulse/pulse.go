// Package pulse lets the lab's daemons sleep until something that they depend on has changed.
package pulse

import (
	"context"
	"sync"
)

// Pulse wakes every waiter at each beat. The zero value is ready to use.
type Pulse struct {
	mu   sync.Mutex
	next chan struct{}
}

// Next returns a channel that the next beat closes. Take it before looking at the state that it guards.
func (p *Pulse) Next() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next == nil {
		p.next = make(chan struct{})
	}
	return p.next
}

// Beat wakes the waiters.
func (p *Pulse) Beat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next != nil {
		close(p.next)
		p.next = nil
	}
}

// Until tests the condition now and at each beat. It returns false if ctx ends first.
func (p *Pulse) Until(ctx context.Context, condition func() bool) bool {
	for ctx.Err() == nil {
		next := p.Next()
		if condition() {
			return true
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
	return false
}
