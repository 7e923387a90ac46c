package systemd

import (
	"errors"
	"slices"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// call is one run of systemctl.
type call struct {
	*Manager
	p       *proc.Process
	options *getopt.Options
	names   []string
}

func (m *Manager) systemctl(p *proc.Process) int {
	o, err := getopt.Parse(p.Args[1:], "q|quiet no-block now p|property= no-pager no-legend plain l|full a|all t|type= n|lines= f|force no-ask-password system version")
	if err != nil {
		return p.Fail(1, "%v", err)
	}
	if o.Has("version") {
		p.Println("systemd 219")
		return 0
	}
	if p.Group.Container != "" && !(p.FS.IsDir("/run/systemd/system") && p.FS.Exists("/run/dbus/system_bus_socket")) { //nolint:staticcheck // reads better so
		return p.Complain(1, "Failed to get D-Bus connection: Operation not permitted")
	}
	verb := "list-units"
	c := &call{Manager: m.as(p.Actor()), p: p, options: o}
	if len(o.Args) > 0 {
		verb = o.Args[0]
		for _, name := range o.Args[1:] {
			c.names = append(c.names, fullName(name))
		}
	}
	run, known := c.verbs()[verb]
	switch {
	case !known:
		return p.Complain(1, "Unknown operation '%s'.", verb)
	case c.names == nil && !slices.Contains([]string{"reboot", "daemon-reload", "daemon-reexec", "reset-failed", "list-units", "list-unit-files"}, verb):
		return p.Complain(1, "Too few arguments.")
	}
	return run()
}

func (c *call) verbs() map[string]func() int {
	reload := func() int { c.Reload(); return 0 }
	return map[string]func() int{
		"start":           func() int { return c.jobs(c.startJob) },
		"stop":            func() int { return c.jobs(c.stopJob) },
		"restart":         func() int { return c.jobs(c.restart) },
		"try-restart":     func() int { return c.jobs(c.tryRestartJob) },
		"condrestart":     func() int { return c.jobs(c.tryRestartJob) },
		"enable":          func() int { return c.install(c.Enable, c.startJob) },
		"disable":         func() int { return c.install(c.disable, c.stopJob) },
		"mask":            func() int { return c.install(c.mask, c.stopJob) },
		"unmask":          func() int { return c.install(c.unmask, nil) },
		"daemon-reload":   reload,
		"daemon-reexec":   reload,
		"reboot":          c.reboot,
		"reset-failed":    c.resetAll,
		"is-active":       func() int { return c.is(active, 3) },
		"is-failed":       func() int { return c.is(failed, 1) },
		"is-enabled":      c.isEnabled,
		"cat":             c.cat,
		"show":            c.show,
		"status":          c.status,
		"list-units":      c.listUnits,
		"list-unit-files": c.listUnitFiles,
	}
}

type job func(name string) (*attempt, error)

func (c *call) startJob(name string) (*attempt, error) { return c.begin(name, nil) }

func (c *call) stopJob(name string) (*attempt, error) { return nil, c.Stop(c.p.Context(), name) }

func (c *call) tryRestartJob(name string) (*attempt, error) {
	if status := c.Status(name); status.Load == loaded && status.Active != active && status.Active != activating {
		return nil, nil
	}
	return c.restart(name)
}

func (c *call) jobs(submit job) (code int) {
	var attempts []*attempt
	for _, name := range c.names {
		if _, config := c.unit(name); c.changedOnDisk(name, config) {
			c.p.Complain(0, "Warning: %s changed on disk. Run 'systemctl daemon-reload' to reload units.", name)
		}
		a, err := submit(name)
		if refused, ok := errors.AsType[*refusal](err); ok {
			code = c.p.Complain(refused.code, "%v", err)
		} else if a != nil && !c.options.Has("no-block") {
			attempts = append(attempts, a)
		}
	}
	for _, a := range attempts {
		if err := a.wait(c.p.Context()); c.p.Context().Err() != nil {
			return c.p.Killed()
		} else if err != nil {
			code = c.p.Complain(1, "%v", err)
		}
	}
	return code
}

func (c *call) changedOnDisk(name string, inMemory *config) bool {
	return !slices.Equal(inMemory.files, readConfig(c.disk(), name).files)
}

func (c *call) install(change func(string) error, now job) int {
	for _, name := range c.names {
		if err := change(name); err != nil {
			return c.p.Complain(1, "Failed to execute operation: %s", vfs.Reason(err))
		}
	}
	if c.options.Has("now") && now != nil {
		return c.jobs(now)
	}
	return 0
}

func (c *call) resetAll() (code int) {
	if c.names == nil {
		c.names = c.Units()
	}
	for _, name := range c.names {
		if status := c.Status(name); status.Load == notFound && status.Active == inactive {
			code = c.p.Complain(1, "Failed to reset failed state of unit %[1]s: Unit %[1]s is not loaded.", name)
		}
		c.resetFailed(name)
	}
	return code
}

func (c *call) answer(text string) {
	if !c.options.Has("q") {
		c.p.Println(text)
	}
}

// is succeeds if any of the units is in the wanted state.
func (c *call) is(wanted string, code int) int {
	for _, name := range c.names {
		status := c.Status(name)
		if status.Active == wanted {
			code = 0
		}
		if status.Active == inactive && c.FileState(name) != "enabled" {
			status.Active = "unknown" // version 219's word for a unit that nothing keeps loaded
		}
		c.answer(status.Active)
	}
	return code
}

func (c *call) isEnabled() int {
	code := 1
	for _, name := range c.names {
		state := c.FileState(name)
		if state == "" {
			return c.p.Complain(1, "Failed to get unit file state for %s: No such file or directory", name)
		}
		if state == "enabled" || state == "static" {
			code = 0
		}
		c.answer(state)
	}
	return code
}

func (c *call) reboot() int {
	if err := c.Reboot(); err != nil {
		return c.p.Complain(1, "Failed to reboot: %v", err)
	}
	return 0
}
