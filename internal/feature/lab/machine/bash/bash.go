// Package bash runs shell scripts on a simulated host, after bash 4.2.
//
// mvdan.cc/sh parses and expands. Its own interpreter is not used, because that needs real pipes and
// has neither signal traps nor file descriptors beyond the first three.
package bash

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// maxDepth stops a runaway recursion before it overflows the real stack.
const maxDepth = 500

// jump is a pending change of the flow of control.
type jump int

const (
	none jump = iota
	breaking
	continuing
	returning
	exiting
)

// shell is the state of a shell or of one of its subshells.
type shell struct {
	p   *proc.Process
	ctx context.Context
	// signals is nil in a subshell that shares its parent's process, which exec must then not replace.
	signals *signals
	pid     int

	fs        *vfs.FS
	files     proc.Files
	name      string
	args      []string
	scopes    []*scope
	functions map[string]*syntax.Stmt
	options   map[string]bool
	exitTrap  string
	jobs      []*proc.Process

	status int
	// substituted is the status of the latest command substitution.
	substituted int
	line        uint
	jump        jump
	// levels counts the loops that a break or continue has yet to leave.
	levels, loops int
	// calls counts functions and sourced files, and depth every kind of nesting.
	calls, depth int
	// tested is positive where a failure does not end a script under set -e.
	tested                    int
	interactive, fromArgument bool
}

func newShell(p *proc.Process) *shell {
	s := &shell{
		p: p, ctx: p.Context(), pid: p.PID, fs: p.FS, name: p.Args[0], scopes: []*scope{newScope()},
		files:     proc.Files{0: inherit(p.Stdin, nil), 1: inherit(nil, p.Stdout), 2: inherit(nil, p.Stderr)},
		functions: map[string]*syntax.Stmt{}, options: map[string]bool{"posix": path.Base(p.Args[0]) == "sh"},
	}
	for fd, file := range p.Files {
		s.setFile(fd, file)
	}
	p.Hold(p, nil)
	s.importEnvironment()
	return s
}

// inherit shares the file of a parent shell, and with it what that has read ahead.
func inherit(r io.Reader, w io.Writer) *proc.File {
	if file, ok := r.(*proc.File); ok {
		return file
	} else if file, ok := w.(*proc.File); ok {
		return file
	}
	return &proc.File{Reader: r, Writer: w}
}

// Program is bash, and sh.
func Program(p *proc.Process) int {
	s := newShell(p)
	s.signals = catchSignals(p)
	flags, operands, err := s.parseOptions(p.Args[1:], "cils")
	if err != nil {
		return p.Fail(2, "%v", err)
	}
	s.interactive = strings.Contains(flags, "i")
	if strings.Contains(flags, "l") && s.fs.Exists("/etc/profile") {
		s.source([]string{"/etc/profile"})
	}
	switch {
	case strings.Contains(flags, "c") && len(operands) == 0:
		return p.Fail(2, "-c: option requires an argument")
	case strings.Contains(flags, "c"):
		if len(operands) > 1 {
			s.name, s.args = operands[1], operands[2:]
		}
		s.fromArgument = true
		s.script(operands[0])
	case len(operands) > 0 && !strings.Contains(flags, "s"):
		text, err := s.fs.ReadFile(operands[0])
		if err != nil {
			return p.CannotRun(operands[0], err)
		}
		s.name, s.args = operands[0], operands[1:]
		s.script(string(text))
	default:
		s.args = operands
		s.converse(s.files[0])
	}
	return s.finish()
}

// Builtin is a builtin as a program of its own, such as /usr/bin/test.
func Builtin(name string) proc.Program {
	return proc.Abrupt(func(p *proc.Process) int { return builtins[name](newShell(p), p.Args[1:]) })
}

// script runs what comes before a syntax error, as bash does.
func (s *shell) script(text string) {
	script := parse(text)
	if s.list(script.statements); script.failure != nil && !s.stopped() {
		s.status = s.fail(2, "syntax error: %v", script.failure)
	}
}

// converse takes commands from standard input, and leaves the rest of it for them to read.
func (s *shell) converse(input io.Reader) {
	for text, more := "", true; more && !s.stopped(); {
		var line string
		line, more = readLine(input, '\n')
		text += line + "\n"
		_, err := syntax.NewParser().Parse(strings.NewReader(text), "")
		if more && (syntax.IsIncomplete(err) || strings.HasSuffix(line, `\`)) {
			continue
		}
		if strings.TrimSpace(text) != "" {
			s.script(text)
		}
		if text = ""; err != nil && !s.interactive {
			return
		}
	}
}

// finish runs the EXIT trap and returns the shell's status.
func (s *shell) finish() int {
	defer s.p.Hold(s, nil)
	if s.ctx.Err() != nil {
		s.status = s.p.Killed()
	}
	select {
	case <-s.p.Done(): // after KILL, nothing more runs
		return s.status
	default:
	}
	if trap, status := s.exitTrap, s.status; trap != "" {
		s.ctx, s.exitTrap, s.jump = s.p.Group.Context(), "", none
		if s.script(trap); s.jump != exiting {
			s.status = status
		}
	}
	return s.status
}

func (s *shell) subshell() *shell {
	sub := *s
	sub.signals, sub.exitTrap, sub.loops, sub.interactive, sub.fromArgument = nil, "", 0, false, false
	sub.files, sub.functions, sub.options = maps.Clone(s.files), maps.Clone(s.functions), maps.Clone(s.options)
	sub.jobs, sub.scopes = slices.Clone(s.jobs), nil
	for _, sc := range s.scopes {
		sc.shared = true
		sub.scopes = append(sub.scopes, &scope{variables: sc.variables, shared: true})
	}
	return &sub
}

func (s *shell) stopped() bool { return s.jump != none || s.ctx.Err() != nil }

// fail prints a message as bash does, and returns code.
func (s *shell) fail(code int, format string, args ...any) int {
	fmt.Fprintf(s.files[2], "%s: line %d: %s\n", s.name, s.line, fmt.Sprintf(format, args...))
	return code
}

// abort is for the errors that end a script whatever its options.
func (s *shell) abort(err error) {
	if s.status = s.fail(1, "%v", err); !s.interactive {
		s.jump = exiting
	}
	// bash -c has a status of its own for an unbound variable.
	if s.fromArgument && !s.options["errexit"] && strings.HasSuffix(err.Error(), "unbound variable") {
		s.status = 127
	}
}
