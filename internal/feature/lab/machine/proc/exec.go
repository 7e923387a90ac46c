package proc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// DefaultPath is the PATH of services, containers and SSH sessions.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"

const (
	binaryMagic     = "\x7fELF\x00lab\x00"
	maxInterpreters = 4
)

// ErrNotFound means that no directory of PATH holds the command.
var ErrNotFound = errors.New("command not found")

// Binary is an executable file that runs a registered program. The program
// sees version as Process.Version, wherever the file is copied.
func Binary(name, program, version string) vfs.Entry {
	return vfs.File(name, 0o755, binaryMagic+program+"\x00"+version)
}

// ProgramIn reads the content of a file that Binary made.
func ProgramIn(content []byte) (program, version string, ok bool) {
	rest, ok := bytes.CutPrefix(content, []byte(binaryMagic))
	program, version, _ = strings.Cut(string(rest), "\x00")
	return program, version, ok
}

// Spec describes a process to start.
type Spec struct {
	Args           []string
	Env            []string // NAME=value; the last of a name wins
	FS             *vfs.FS  // view, directory and umask; nil is the host's root
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Files          Files  // descriptors beyond the first three
	Group          *Group // nil makes a new one
	Parent         *Process
	Program        Program // if set, runs in place of the file that Args names
}

// image is a loaded executable.
type image struct {
	program       Program
	path, version string
	args          []string
}

// LookPath finds a command as a shell does.
func LookPath(view *vfs.FS, searchPath, name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, executable(view, name)
	}
	failure := ErrNotFound
	for dir := range strings.SplitSeq(searchPath, ":") {
		file := vfs.Join(cmp.Or(dir, "."), name)
		err := executable(view, file)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, syscall.EACCES) {
			failure = err
		}
	}
	return "", failure
}

func executable(view *vfs.FS, file string) error {
	info, err := view.Stat(file)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return syscall.EISDIR
	case info.Mode()&0o111 == 0:
		return syscall.EACCES
	}
	return nil
}

// FailureCode is the status that a shell gives a command it could not start.
func FailureCode(err error) int {
	if errors.Is(err, ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

func (k *Kernel) load(view *vfs.FS, env, args []string) (image, error) {
	if len(args) == 0 {
		return image{}, ErrNotFound
	}
	for depth := range maxInterpreters {
		file, err := LookPath(view, cmp.Or(getenv(env, "PATH"), DefaultPath), args[0])
		if err != nil && depth > 0 {
			return image{}, fmt.Errorf("%s: bad interpreter: %s", args[0], vfs.Reason(err))
		} else if err != nil {
			return image{}, err
		}
		data, err := view.ReadFile(file)
		if err != nil {
			return image{}, err
		}
		if name, version, ok := ProgramIn(data); ok {
			k.mu.Lock()
			program := k.programs[name]
			k.mu.Unlock()
			if program == nil {
				return image{}, syscall.ENOEXEC
			}
			return image{program, file, version, args}, nil
		}
		line, _, _ := bytes.Cut(data, []byte("\n"))
		line, isScript := bytes.CutPrefix(line, []byte("#!"))
		if !isScript {
			return image{}, syscall.ENOEXEC
		}
		interpreter := strings.SplitN(strings.Trim(string(line), " \t"), " ", 2)
		args = slices.Concat(interpreter, []string{file}, args[1:])
	}
	return image{}, syscall.ELOOP
}

// Start starts a process.
func (k *Kernel) Start(spec Spec) (*Process, error) {
	p := &Process{Kernel: k, Group: spec.Group, Parent: spec.Parent, Env: spec.Env, FS: cmp.Or(spec.FS, k.FS),
		Stdin: spec.Stdin, Stdout: spec.Stdout, Stderr: spec.Stderr, Files: spec.Files, done: make(chan struct{})}
	if p.Group == nil {
		p.Group = k.NewGroup(Owner{})
	}
	if p.Stdin == nil {
		p.Stdin = NoInput
	}
	if p.Stdout == nil {
		p.Stdout = io.Discard
	}
	if p.Stderr == nil {
		p.Stderr = io.Discard
	}
	loaded := image{program: spec.Program, args: spec.Args}
	if spec.Program == nil {
		var err error
		if loaded, err = k.load(p.FS, p.Env, spec.Args); err != nil {
			return nil, err
		}
	}
	p.become(loaded)
	p.ctx, p.cancel = context.WithCancel(context.Background())

	k.mu.Lock()
	defer k.mu.Unlock()
	if k.ctx.Err() != nil || p.Group.ctx.Err() != nil || len(k.processes) >= maxProcesses {
		p.cancel()
		return nil, syscall.EAGAIN
	}
	k.lastPID++
	p.PID = k.lastPID
	k.processes[p.PID] = p
	go p.run(loaded.program)
	return p, nil
}

func (p *Process) become(loaded image) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Args, p.Path, p.Version = loaded.args, loaded.path, loaded.version
	p.command, p.handler, p.open = slices.Clone(loaded.args), nil, nil
	if len(p.Files) > 0 {
		p.open = map[any]Files{p: p.Files}
	}
	p.FS = p.FS.As(p.Group.Actor(path.Base(loaded.args[0])))
}

// Executable is the target of a link such as /proc/1042/exe, which tells if the file has since been replaced.
func (k *Kernel) Executable(link string) (target string, ok bool) {
	for _, p := range k.Processes() {
		if link != fmt.Sprint("/proc/", p.PID, "/exe") {
			continue
		}
		p.mu.Lock()
		file, running, view := p.Path, p.Version, p.FS
		p.mu.Unlock()
		content, err := view.ReadFile(file)
		if _, version, _ := ProgramIn(content); err != nil || version != running {
			return file + " (deleted)", true
		}
		return file, true
	}
	return "", false
}

func (p *Process) run(program Program) {
	defer func() {
		// A crash ends one simulated process, not the whole lab.
		if crash := recover(); crash != nil {
			fmt.Fprintf(p.Stderr, "panic: %v\n\n%s", crash, debug.Stack())
			p.exit(128 + int(ABRT))
		}
	}()
	GrowStack()
	p.exit(program(p))
}

// Exec replaces the process's program, keeping its PID, and returns the new program's status.
func (p *Process) Exec(spec Spec) (int, error) {
	loaded, err := p.Kernel.load(spec.FS, spec.Env, spec.Args)
	if err != nil {
		return 0, err
	}
	p.Env, p.FS, p.Stdin, p.Stdout, p.Stderr = spec.Env, spec.FS, spec.Stdin, spec.Stdout, spec.Stderr
	p.Files = spec.Files
	p.become(loaded)
	return loaded.program(p), nil
}

// Child describes a process that inherits everything from p.
func (p *Process) Child(args ...string) Spec {
	return Spec{Args: args, Env: p.Env, FS: p.FS, Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr, Files: p.Files, Group: p.Group, Parent: p}
}

// Run runs a command to its end and returns its status.
func (p *Process) Run(args ...string) int { return p.RunSpec(p.Child(args...)) }

// RunSpec is Run for a child that differs from its parent.
func (p *Process) RunSpec(spec Spec) int {
	child, err := p.Kernel.Start(spec)
	if err != nil {
		return p.CannotRun(spec.Args[0], err)
	}
	return child.WaitOrStop(p.ctx)
}

// CannotRun reports a command that did not start and returns the status for it.
func (p *Process) CannotRun(command string, err error) int {
	if errors.Is(err, ErrNotFound) {
		err = syscall.ENOENT
	}
	return p.Fail(FailureCode(err), "%s: %s", command, vfs.Reason(err))
}

// Output runs a process to its end, killing it if ctx ends first, and returns all that it printed.
func (k *Kernel) Output(ctx context.Context, spec Spec) (string, int) {
	var output Log
	spec.Stdout, spec.Stderr = &output, &output
	p, err := k.Start(spec)
	if err != nil {
		return fmt.Sprintf("%s: %s\n", strings.Join(spec.Args, " "), vfs.Reason(err)), FailureCode(err)
	}
	defer context.AfterFunc(ctx, func() { p.SignalTree(KILL) })()
	code := p.Wait()
	return output.String(), code
}
