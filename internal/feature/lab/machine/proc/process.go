package proc

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// Process is a running program. Others than the program itself may use only
// its methods and the first group of fields.
type Process struct {
	PID    int
	Kernel *Kernel
	Group  *Group
	Parent *Process

	Args           []string
	Path           string // the file that was executed
	Version        string // that file's version, as given to Binary
	Env            []string
	FS             *vfs.FS
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Files          Files // inherited beyond the first three

	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}

	mu       sync.Mutex
	command  []string
	handler  func(Signal) bool
	killedBy Signal
	exited   bool
	code     int
	cleanups map[*func()]bool
	open     map[any]Files
}

type noInput struct{}

func (noInput) Read([]byte) (int, error) { return 0, io.EOF }

// NoInput is the standard input of a process that was given none.
var NoInput io.Reader = noInput{}

// Context is done once the process has been told to end.
func (p *Process) Context() context.Context { return p.ctx }

// Command is the process's present argument list.
func (p *Process) Command() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.command
}

// Name is the program's name without its directory.
func (p *Process) Name() string { return path.Base(p.Command()[0]) }

// Actor is who the process's changes are credited to.
func (p *Process) Actor() event.Actor { return p.Group.Actor(p.Name()) }

// Getenv returns an environment variable, or "".
func (p *Process) Getenv(name string) string { return getenv(p.Env, name) }

func getenv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Printf writes to standard output.
func (p *Process) Printf(format string, args ...any) { fmt.Fprintf(p.Stdout, format, args...) }

// Println writes one line to standard output.
func (p *Process) Println(args ...any) { fmt.Fprintln(p.Stdout, args...) }

// Fail writes "name: message" to standard error and returns code.
func (p *Process) Fail(code int, format string, args ...any) int {
	return p.Complain(code, "%s: %s", p.Name(), fmt.Sprintf(format, args...))
}

// Complain is Fail without the program's name.
func (p *Process) Complain(code int, format string, args ...any) int {
	fmt.Fprintf(p.Stderr, format+"\n", args...)
	return code
}

// Ready tells systemd that a Type=notify service has started.
func (p *Process) Ready() {
	if p.Group.OnReady != nil {
		p.Group.OnReady()
	}
}

// Visible lists the processes in this one's PID namespace.
func (p *Process) Visible() []*Process {
	if p.Group.PrivatePIDs {
		return p.Group.Processes()
	}
	return p.Kernel.Processes()
}

// AtExit has cleanup called when the process ends, however it ends, unless it is forgotten first.
func (p *Process) AtExit(cleanup func()) (forget func()) {
	p.mu.Lock()
	exited := p.exited
	if p.cleanups == nil {
		p.cleanups = map[*func()]bool{}
	}
	p.cleanups[&cleanup] = true
	p.mu.Unlock()
	if exited {
		cleanup()
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.cleanups, &cleanup)
	}
}

func (p *Process) exit(code int) {
	p.mu.Lock()
	if p.exited {
		p.mu.Unlock()
		return
	}
	cleanups := p.cleanups
	p.exited, p.code, p.cleanups = true, code&0xff, nil
	p.mu.Unlock()

	p.cancel()
	for cleanup := range cleanups {
		(*cleanup)()
	}
	p.Kernel.mu.Lock()
	delete(p.Kernel.processes, p.PID)
	p.Kernel.mu.Unlock()
	close(p.done)
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the process to end and returns its status.
func (p *Process) Wait() int {
	<-p.done
	return p.code
}

// WaitOrStop is Wait, but sends the process TERM if ctx ends first.
func (p *Process) WaitOrStop(ctx context.Context) int {
	defer context.AfterFunc(ctx, func() { p.Signal(TERM) })()
	return p.Wait()
}
