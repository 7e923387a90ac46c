package systemd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// transientProperties are those that -p takes. Version 219 allows a transient unit only a few.
var transientProperties = []string{"CPUShares", "Environment", "KillMode", "MemoryLimit", "Nice", "SendSIGHUP", "SendSIGKILL"}

func quoteWords(words ...string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word)+`"`)
	}
	return strings.Join(quoted, " ")
}

// systemdRun starts a transient service. As in a unit file, systemd expands $ in its arguments.
func (m *Manager) systemdRun(p *proc.Process) int {
	o, err := getopt.Parse(p.Args[1:], "+unit= description= r|remain-after-exit service-type= setenv= p|property= q|quiet")
	if err != nil {
		return p.Fail(1, "%v", err)
	} else if len(o.Args) == 0 {
		return p.Complain(1, "Command line to execute required.")
	}
	program, err := proc.LookPath(p.FS, p.Getenv("PATH"), o.Args[0])
	if err != nil {
		return p.Complain(1, "Failed to find executable %s: %s", o.Args[0], vfs.Reason(err))
	}
	c := &config{load: loaded, transient: true, bySSH: p.Group.SSH, settings: map[string][]string{
		"Unit.Description": o.Values("description"), "Service.Type": o.Values("service-type"),
		"Service.ExecStart":       {quoteWords(append([]string{p.FS.Abs(program)}, o.Args[1:]...)...)},
		"Service.Environment":     {quoteWords(o.Values("setenv")...)},
		"Service.RemainAfterExit": {fmt.Sprint(o.Has("r"))},
	}}
	for _, property := range o.Values("p") {
		key, value, _ := strings.Cut(property, "=")
		if !slices.Contains(transientProperties, key) {
			return p.Complain(1, "Unknown assignment %s.", property)
		}
		c.settings["Service."+key] = append(c.settings["Service."+key], quoteWords(value))
	}
	name := fullName(o.Or("unit", fmt.Sprint("run-", p.PID)))
	if !m.define(name, c) {
		return p.Complain(1, "Failed to start transient service unit: Unit %s already exists.", name)
	}
	// Version 219 does not wait for the job.
	if err := m.as(p.Actor()).StartNoBlock(name); err != nil {
		return p.Complain(1, "%v", err)
	}
	if !o.Has("q") {
		p.Complain(0, "Running as unit %s.", name)
	}
	return 0
}

func (m *Manager) define(name string, c *config) bool {
	u, _ := m.unit(name)
	m.mu.Lock()
	defer m.mu.Unlock()
	free := u.config.load == notFound && u.life == nil
	if free {
		u.config = c
	}
	return free
}

// collect forgets a transient unit that has become inactive. The caller holds the manager's lock.
func (u *unit) collect() {
	if u.config.transient && u.status.Active == inactive {
		u.config, u.status = &config{load: notFound}, Status{Active: inactive, Sub: "dead", Result: success}
	}
}
