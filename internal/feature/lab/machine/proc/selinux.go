package proc

import (
	"maps"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
)

// SELinux holds a host's booleans. It says that it is enforcing, but no access is ever denied.
type SELinux struct {
	bus      *event.Bus
	mu       sync.Mutex
	booleans map[string]Boolean
}

// Boolean is a policy switch's value now and after a reboot.
type Boolean struct{ Now, Persistent bool }

func newSELinux(bus *event.Bus) *SELinux {
	s := &SELinux{bus: bus, booleans: map[string]Boolean{}}
	for _, name := range []string{"container_manage_cgroup", "container_connect_any", "haproxy_connect_any",
		"virt_sandbox_use_fusefs", "virt_use_fusefs", "virt_use_nfs", "virt_use_samba"} {
		s.booleans[name] = Boolean{}
	}
	return s
}

// Booleans returns every boolean in the policy.
func (s *SELinux) Booleans() map[string]Boolean {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.booleans)
}

// Bool is a boolean's present value.
func (s *SELinux) Bool(name string) bool { return s.Booleans()[name].Now }

// SetBool sets a boolean, and returns false if the policy has none of that name.
func (s *SELinux) SetBool(by event.Actor, name string, on, persist bool) bool {
	s.mu.Lock()
	value, known := s.booleans[name]
	if known {
		s.booleans[name] = Boolean{Now: on, Persistent: (persist && on) || (!persist && value.Persistent)}
	}
	s.mu.Unlock()
	if known {
		s.bus.Publish(event.Change{Kind: event.Boolean, Op: map[bool]string{true: "on", false: "off"}[on], Name: name, By: by})
	}
	return known
}

// Reset gives each boolean its persistent value, as a reboot does.
func (s *SELinux) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, value := range s.booleans {
		s.booleans[name] = Boolean{Now: value.Persistent, Persistent: value.Persistent}
	}
}
