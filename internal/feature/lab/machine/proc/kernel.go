// Package proc runs the processes of a simulated host. A process is a Go
// function on a goroutine; nothing is ever executed on the real machine.
package proc

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/internal/feature/lab/machine/vnet"
)

// maxProcesses stops a runaway script before it exhausts the real machine.
const maxProcesses = 4096

// Program is the code behind an executable file. It returns the exit status,
// and should return soon after its process's context is done.
type Program func(p *Process) int

// Identity is what a host says about itself.
type Identity struct {
	Hostname string // the kernel's node name
	FQDN     string
	CPUs     int
}

// Kernel is one host's process table and all that its processes share.
type Kernel struct {
	Identity
	FS      *vfs.FS
	Net     *vnet.Host
	Events  *event.Bus
	Clock   Clock
	SELinux *SELinux
	// Skew is by how many nanoseconds the date command leads the real time.
	Skew atomic.Int64

	ctx  context.Context
	halt context.CancelFunc

	mu        sync.Mutex
	programs  map[string]Program
	processes map[int]*Process
	lastPID   int
	activity  activity
	// work ends with the latest Work.
	work atomic.Pointer[context.Context]

	locking sync.Mutex
	locks   map[*File]fileLock
}

// NewKernel returns a host with no files and no programs.
func NewKernel(identity Identity, net *vnet.Host, clock Clock) *Kernel {
	bus := &event.Bus{}
	k := &Kernel{Identity: identity, FS: vfs.New(bus), Net: net, Events: bus, Clock: clock, SELinux: newSELinux(bus),
		programs: map[string]Program{}, processes: map[int]*Process{}, locks: map[*File]fileLock{}, lastPID: 1000}
	k.ctx, k.halt = context.WithCancel(context.Background())
	bus.OnChange(func(c event.Change) { k.activity.note(c.By) })
	return k
}

// Register names a program, which files made by Binary then run.
func (k *Kernel) Register(name string, program Program) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.programs[name] = program
}

// Context is done once the host is halted.
func (k *Kernel) Context() context.Context { return k.ctx }

// Halt kills every process and lets no more start.
func (k *Kernel) Halt() {
	k.halt()
	for _, p := range k.Processes() {
		p.Signal(KILL)
	}
}

// Processes lists the living processes by PID.
func (k *Kernel) Processes() []*Process {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.SortedFunc(maps.Values(k.processes), func(a, b *Process) int { return cmp.Compare(a.PID, b.PID) })
}

// Owner says what a group of processes belongs to.
type Owner struct {
	SSH         bool
	Unit        string
	Container   string
	PrivatePIDs bool   // its processes see only each other
	OnReady     func() // called by Process.Ready
}

// Group is a control group: a unit's, a container's or a session's processes.
type Group struct {
	Owner
	kernel *Kernel
	ctx    context.Context
	cancel context.CancelFunc
	pace   pace
}

// NewGroup returns an empty group.
func (k *Kernel) NewGroup(owner Owner) *Group {
	g := &Group{Owner: owner, kernel: k}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	return g
}

// Context is done once the group is killed.
func (g *Group) Context() context.Context { return g.ctx }

// Processes lists the group's living processes.
func (g *Group) Processes() []*Process {
	return slices.DeleteFunc(g.kernel.Processes(), func(p *Process) bool { return p.Group != g })
}

// Signal signals every process in the group.
func (g *Group) Signal(signal Signal) {
	for _, p := range g.Processes() {
		p.Signal(signal)
	}
}

// Kill ends every process in the group and lets no more start.
func (g *Group) Kill() {
	g.cancel()
	g.Signal(KILL)
}

// Actor is who the group's changes are credited to.
func (g *Group) Actor(command string) event.Actor {
	return event.Actor{SSH: g.SSH, Unit: g.Unit, Container: g.Container, Command: command}
}
