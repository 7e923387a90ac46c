package machine

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// bootFiles are made anew at each boot.
func bootFiles() []vfs.Entry {
	id := make([]byte, 16)
	rand.Read(id)
	return []vfs.Entry{
		vfs.Dir("/run/systemd/system", 0o755), vfs.Dir("/run/lock", 0o755), {Path: "/run/dbus/system_bus_socket", Mode: fs.ModeSocket | 0o666},
		vfs.File("/proc/sys/kernel/random/boot_id", 0o444, fmt.Sprintf("%x-%x-%x-%x-%x\n", id[:4], id[4:6], id[6:8], id[8:10], id[10:])),
	}
}

// Disconnect drops the host's SSH connections. Their commands run on.
func (m *Machine) Disconnect() { m.refuseSSH(true); m.refuseSSH(false) }

// Unplug makes the SSH servers that the host gets from now on refuse every connection.
func (m *Machine) Unplug() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unplugged = true
}

func (m *Machine) refuseSSH(refuse bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, server := range m.servers {
		server.Refuse(refuse)
	}
}

// RebootSoon takes SSH away at once, and reboots in the background.
func (m *Machine) RebootSoon() {
	m.refuseSSH(true)
	go m.Reboot() //nolint:errcheck // nobody is there to hear of it
}

// Reboot ends every process, empties /run, and returns once the enabled units have begun to start.
func (m *Machine) Reboot() error {
	m.rebooting.Lock()
	defer m.rebooting.Unlock()
	m.refuseSSH(true)
	defer m.refuseSSH(false)
	for _, p := range m.Processes() {
		if p.Group.Unit == "" && p.Group.Container == "" {
			p.Group.Kill()
		}
	}
	m.Systemd.PowerOff()
	for _, p := range m.Processes() {
		p.Group.Kill()
	}
	m.SELinux.Reset()
	err := errors.Join(m.FS.RemoveAll("/run"), m.FS.Put(bootFiles()...))
	m.Systemd.Boot()
	return err
}
