// Package event reports what changes on a simulated host, and who changed it.
package event

import (
	"slices"
	"strings"
	"sync"
)

// Kind is the sort of thing that changed.
type Kind string

// The things a host reports on.
const (
	File      Kind = "file"
	Package   Kind = "package"
	Unit      Kind = "unit"
	Boolean   Kind = "boolean"
	Container Kind = "container"
	Image     Kind = "image"
)

// Operations on files. A rename is a Remove and a Write.
const (
	Write      = "write"
	Remove     = "remove"
	Attributes = "attributes"
)

// Actor says who made a change. The zero value is the lab itself.
type Actor struct {
	SSH       bool   // a process or SFTP request of an SSH session
	Unit      string // the systemd unit that the process belongs to
	Container string // the name of the container that it runs in
	Command   string // the program's name
}

// Change is one thing that happened.
type Change struct {
	Kind Kind
	Op   string
	Name string // a path on the host, or the name of a package, unit, boolean, container or image
	By   Actor
}

// Under reports whether the change touches dir, something inside it, or a directory that holds it.
func (c Change) Under(dir string) bool {
	dir = strings.TrimSuffix(dir, "/") + "/"
	return c.Kind == File && (strings.HasPrefix(c.Name+"/", dir) || strings.HasPrefix(dir, c.Name+"/"))
}

// Bus delivers changes to hooks. The zero value is ready to use.
type Bus struct {
	mu    sync.Mutex
	hooks []*func(Change)
}

// OnChange calls hook after every change, in the goroutine that made it.
func (b *Bus) OnChange(hook func(Change)) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hooks = append(slices.Clip(b.hooks), &hook)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.hooks = slices.DeleteFunc(slices.Clone(b.hooks), func(h *func(Change)) bool { return h == &hook })
	}
}

// Watch returns a channel that holds a token whenever a wanted change has
// happened since it was last read. A nil filter wants every change.
func (b *Bus) Watch(wanted func(Change) bool) (wake <-chan struct{}, stop func()) {
	tokens := make(chan struct{}, 1)
	return tokens, b.OnChange(func(c Change) {
		if wanted == nil || wanted(c) {
			select {
			case tokens <- struct{}{}:
			default:
			}
		}
	})
}

// Publish reports a change. The caller must hold no lock that a hook could need.
func (b *Bus) Publish(c Change) {
	b.mu.Lock()
	hooks := b.hooks
	b.mu.Unlock()
	for _, hook := range hooks {
		(*hook)(c)
	}
}
