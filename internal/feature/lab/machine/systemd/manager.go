// Package systemd is the service manager of a simulated host, after systemd 219.
package systemd

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// Active states.
const (
	active       = "active"
	inactive     = "inactive"
	activating   = "activating"
	deactivating = "deactivating"
	failed       = "failed"
)

// Status is a unit's state, in the words of systemctl show.
type Status struct {
	Load, Active, Sub string
	Result            string
	MainPID           int
	LastPID           int       // the main process, also after its end
	ExitStatus        int       // of the last main process
	Starts            int       // attempts to start it, automatic ones included
	Since             time.Time // when it last became active
}

type unit struct {
	name    string
	journal journal

	// These are guarded by the manager's lock.
	config  *config
	status  Status
	life    *life // nil unless started
	attempt *attempt
}

// life lasts from a unit's start, through automatic restarts, to its stop.
type life struct {
	ctx     context.Context
	stop    context.CancelFunc
	stopper event.Actor
	over    chan struct{}
}

// attempt is one try at starting, which jobs wait for.
type attempt struct {
	decided chan struct{}
	err     error
}

// Manager is a host's systemd.
type Manager struct {
	kernel *proc.Kernel
	by     event.Actor
	*table
}

type table struct {
	// Reboot is what "systemctl reboot" sets off.
	Reboot func() error

	booted time.Time
	mu     sync.Mutex
	units  map[string]*unit
	down   bool
}

// New returns a manager and registers its commands with the kernel.
func New(kernel *proc.Kernel) *Manager {
	m := &Manager{kernel: kernel, table: &table{booted: time.Now(), units: map[string]*unit{}}}
	kernel.Register("systemctl", m.systemctl)
	kernel.Register("journalctl", m.journalctl)
	kernel.Register("systemd-run", m.systemdRun)
	return m
}

func (m *Manager) as(actor event.Actor) *Manager {
	return &Manager{kernel: m.kernel, by: actor, table: m.table}
}

// unit returns a unit and its configuration, which once found stays as it is until Reload.
func (m *Manager) unit(name string) (*unit, *config) {
	name = fullName(name)
	m.mu.Lock()
	defer m.mu.Unlock()
	u := m.units[name]
	if u == nil {
		u = &unit{name: name, status: Status{Active: inactive, Sub: "dead", Result: "success"}}
		m.units[name] = u
	}
	if u.config == nil || (u.config.load == notFound && u.life == nil) {
		u.config = readConfig(m.kernel.FS, name)
	}
	return u, u.config
}

// Reload reads every unit's files again.
func (m *Manager) Reload() {
	m.mu.Lock()
	for name, u := range m.units {
		if !u.config.transient {
			u.config = readConfig(m.kernel.FS, name)
		}
	}
	m.mu.Unlock()
	m.kernel.Events.Publish(event.Change{Kind: event.Unit, Op: "reload", By: m.by})
}

// Status returns a unit's state.
func (m *Manager) Status(name string) Status {
	u, c := m.unit(name)
	m.mu.Lock()
	defer m.mu.Unlock()
	status := u.status
	status.Load = c.load
	return status
}

// Active reports whether a unit has started and not stopped.
func (m *Manager) Active(name string) bool { return m.Status(name).Active == active }

// Units names every unit that has a file or has run.
func (m *Manager) Units() []string {
	names := map[string]bool{}
	for _, dir := range unitDirs {
		for _, file := range m.kernel.FS.Glob(dir + "/*") {
			if name := path.Base(file); name == fullName(name) {
				names[name] = true
			}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, u := range m.units {
		if u.status.Active != inactive {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// refusal is an error that systemctl reports before any job runs.
type refusal struct {
	code    int
	message string
}

func (r *refusal) Error() string { return r.message }

func startable(verb, name string, c *config) error {
	reason := map[string]refusal{notFound: {5, "Unit not found."}, masked: {1, "Unit is masked."},
		invalid: {1, "Unit is not loaded properly: Invalid argument."}}[c.load]
	if reason.code == 0 {
		return nil
	}
	return &refusal{reason.code, fmt.Sprintf("Failed to %s %s: %s", verb, name, reason.message)}
}

// Start starts a unit and what it needs, and waits for the outcome.
func (m *Manager) Start(ctx context.Context, name string) error {
	a, err := m.begin(name, nil)
	if err != nil {
		return err
	}
	return a.wait(ctx)
}

// StartNoBlock is Start without the wait.
func (m *Manager) StartNoBlock(name string) error {
	_, err := m.begin(name, nil)
	return err
}

func (a *attempt) wait(ctx context.Context) error {
	select {
	case <-a.decided:
		return a.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// begin returns the attempt that decides whether the unit starts. neededBy breaks dependency cycles.
func (m *Manager) begin(name string, neededBy []string) (*attempt, error) {
	u, c := m.unit(name)
	if err := startable("start", u.name, c); err != nil {
		return nil, err
	}
	for _, required := range c.list("Unit.Requires", "Unit.BindsTo") {
		_, dependency := m.unit(required)
		if err := startable("start", u.name, dependency); err != nil {
			return nil, err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for u.life != nil && u.life.ctx.Err() != nil {
		over := u.life.over
		m.mu.Unlock()
		<-over
		m.mu.Lock()
	}
	if m.down {
		return nil, &refusal{1, fmt.Sprintf("Failed to start %s: Transaction is destructive.", u.name)}
	}
	if u.life == nil {
		u.life = &life{over: make(chan struct{})}
		u.life.ctx, u.life.stop = context.WithCancel(m.kernel.Context())
		u.attempt = &attempt{decided: make(chan struct{})}
		u.status.Active, u.status.Sub = activating, "start"
		go (&supervisor{Manager: m.as(m.by), unit: u, life: u.life, config: c}).run(append(slices.Clip(neededBy), u.name))
	}
	return u.attempt, nil
}

// dependants lists the started units that stop and restart along with name.
func (m *Manager) dependants(name string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var names []string
	for _, u := range m.units {
		if u.life != nil && slices.Contains(u.config.list("Unit.Requires", "Unit.BindsTo", "Unit.PartOf"), name) {
			names = append(names, u.name)
		}
	}
	slices.Sort(names)
	return names
}

// Stop stops a unit and those that require it, and waits for them.
func (m *Manager) Stop(_ context.Context, name string) error {
	if status := m.Status(name); status.Load == notFound && status.Active == inactive {
		return &refusal{5, fmt.Sprintf("Failed to stop %[1]s: Unit %[1]s not loaded.", fullName(name))}
	}
	m.stop(fullName(name), nil)
	return nil
}

// stop appends to stopped the units that it visits.
func (m *Manager) stop(name string, stopped []string) []string {
	stopped = append(stopped, name)
	for _, dependant := range m.dependants(name) {
		if !slices.Contains(stopped, dependant) {
			stopped = m.stop(dependant, stopped)
		}
	}
	u, _ := m.unit(name)
	m.mu.Lock()
	life := u.life
	if life != nil {
		life.stopper = m.by
		life.stop()
	}
	m.mu.Unlock()
	if life != nil {
		<-life.over
	}
	return stopped
}

// Restart stops a unit if it runs, then starts it and those that stopped with it.
func (m *Manager) Restart(ctx context.Context, name string) error {
	a, err := m.restart(name)
	if err != nil {
		return err
	}
	return a.wait(ctx)
}

func (m *Manager) restart(name string) (*attempt, error) {
	u, c := m.unit(name)
	if err := startable("restart", u.name, c); err != nil {
		return nil, err
	}
	stopped := m.stop(u.name, nil)
	a, err := m.begin(name, nil)
	for _, dependant := range stopped[1:] {
		_ = m.StartNoBlock(dependant) // a dependant's fate is not this job's
	}
	return a, err
}

func (m *Manager) resetFailed(name string) {
	u, _ := m.unit(name)
	m.mu.Lock()
	wasFailed := u.status.Active == failed
	if wasFailed {
		u.status.Active, u.status.Sub, u.status.Result = inactive, "dead", "success"
		u.collect()
	}
	m.mu.Unlock()
	if wasFailed {
		m.kernel.Events.Publish(event.Change{Kind: event.Unit, Op: inactive, Name: u.name, By: m.by})
	}
}
