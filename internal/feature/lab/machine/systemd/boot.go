package systemd

import (
	"path"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
)

// Shutdown is who stops the units of a host that is going down.
var Shutdown = event.Actor{Command: "shutdown"}

func (m *Manager) setDown(down bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.down = down
}

// PowerOff stops every unit, and lets none start until Boot.
func (m *Manager) PowerOff() {
	m.setDown(true)
	var stopping sync.WaitGroup
	for _, name := range m.Units() {
		stopping.Go(func() {
			m.as(Shutdown).stop(name, nil)
			m.resetFailed(name)
		})
	}
	stopping.Wait()
}

// Boot reads the unit files, removes what tmpfiles.d says to, and starts the enabled units without waiting for them.
func (m *Manager) Boot() {
	m.Reload()
	for _, file := range m.disk().Glob("/etc/tmpfiles.d/*.conf") {
		content, _ := m.disk().ReadFile(file) // an unreadable file asks for nothing
		for line := range strings.Lines(string(content)) {
			if words := strings.Fields(line); len(words) > 1 && words[0] == "r" {
				_ = m.disk().Remove(words[1]) // it need not be there
			}
		}
	}
	m.setDown(false)
	for _, link := range append([]string{"systemd-journald"}, m.disk().Glob(adminDir+"/multi-user.target.wants/*")...) {
		_ = m.StartNoBlock(path.Base(link)) // a boot goes on without a unit that is masked or gone
	}
}
