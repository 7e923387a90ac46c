package lab

import (
	"fmt"

	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/internal/feature/lab/machine"
)

// Faults lists the faults that the lab was started with, each with its host.
func (l *Lab) Faults() []*fault.Placed { return l.faults.All() }

// Strike lets a fault that takes etcd down, such as ca-expired, happen now.
func (l *Lab) Strike(name string) (err error) {
	// What the fault itself does breaks no rule.
	l.plane.Log.Arm(false)
	defer l.plane.Log.Arm(true)
	l.watcher.Excuse(func() { err = l.faults.Strike(l.ctx, l.site, name) })
	return err
}

// Mend does what an operator would about each fault that has struck and stays until it is mended.
func (l *Lab) Mend() error {
	for _, f := range l.Faults() {
		if f.NeedsMending() {
			if output, code := l.Exec(f.MendOn, f.Mend); code != 0 {
				return fmt.Errorf("mending %s ended with %d: %s", f, code, output)
			}
			f.Mended()
		}
	}
	return nil
}

func (l *Lab) on(host string, act func(*machine.Machine) error) error {
	m := l.machines[host]
	if m == nil {
		return fmt.Errorf("the lab has no host named %q", host)
	}
	return act(m)
}

// Reboot restarts a host. It returns once SSH answers again, while the enabled units are still starting.
func (l *Lab) Reboot(host string) error { return l.on(host, (*machine.Machine).Reboot) }

// Disconnect drops a host's SSH connections. Their commands run on, and see the end of their input.
func (l *Lab) Disconnect(host string) error {
	return l.on(host, func(m *machine.Machine) error { m.Disconnect(); return nil })
}

// SetFreeSpace sets what df reports on a host. Writes that need more fail.
func (l *Lab) SetFreeSpace(host string, bytes int64) error {
	return l.on(host, func(m *machine.Machine) error { m.FS.SetFreeSpace(bytes); return nil })
}
