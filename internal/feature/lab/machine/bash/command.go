package bash

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// simple runs a simple command. With last set, a program takes over the shell's process.
func (s *shell) simple(call *syntax.CallExpr, redirections []*syntax.Redirect, last bool) {
	s.substituted = 0
	args, ok := s.fields(call.Args...)
	if !ok {
		return
	}
	if len(args) == 0 {
		for _, assignment := range call.Assigns {
			s.assign(assignment)
		}
	}
	if s.options["xtrace"] {
		fmt.Fprintln(s.files[2], "+", strings.Join(args, " "))
	}
	restore, ok := s.redirect(redirections)
	if !slices.Equal(args, []string{"exec"}) {
		defer restore()
	}
	if !ok || s.stopped() {
		return
	}
	if len(args) == 0 {
		s.status = s.substituted
		return
	}
	if len(call.Assigns) > 0 {
		temporary := s.pushScope()
		defer s.popScope()
		for _, assignment := range call.Assigns {
			temporary.put(assignment.Name.Value, expand.Variable{Set: true, Kind: expand.String, Exported: true, Str: s.value(assignment.Value)})
		}
	}
	switch body := s.functions[args[0]]; {
	case s.stopped():
	case body != nil:
		s.pushScope()
		defer s.popScope()
		s.call(args[1:], func() { s.statement(body) })
	case last && builtins[args[0]] == nil:
		s.status = s.exec(args)
	default:
		s.status = s.command(args)
	}
}

// call runs a function's body or a sourced file, which return leaves.
func (s *shell) call(args []string, body func()) {
	if args != nil {
		defer func(outer []string) { s.args = outer }(s.args)
		s.args = args
	}
	s.calls++
	body()
	if s.calls--; s.jump == returning {
		s.jump = none
	}
}

// command runs a builtin or a program.
func (s *shell) command(args []string) int {
	if builtin := builtins[args[0]]; builtin != nil {
		return builtin(s, args[1:])
	}
	spec := s.spec(args)
	child, err := s.p.Kernel.Start(spec)
	if errors.Is(err, syscall.ENOEXEC) {
		child, err = s.p.Kernel.Start(s.asScript(spec))
	}
	if err != nil {
		return s.cannotRun(args[0], err)
	}
	select {
	case <-child.Done():
		return child.Wait()
	case <-s.ctx.Done():
		return s.p.Killed()
	}
}

func (s *shell) spec(args []string) proc.Spec {
	// The search uses PATH whether or not it is exported.
	env := append(s.exported(), "PATH="+s.Get("PATH").String())
	return proc.Spec{Args: args, Env: env, FS: s.fs, Stdin: s.files[0], Stdout: s.files[1], Stderr: s.files[2], Files: s.extraFiles(),
		Group: s.p.Group, Parent: s.p}
}

// asScript is for an executable file that names no interpreter.
func (s *shell) asScript(spec proc.Spec) proc.Spec {
	name, _ := s.lookPath(spec.Args[0]) // it has just been found
	spec.Args = append([]string{"/bin/bash", name}, spec.Args[1:]...)
	return spec
}

func (s *shell) lookPath(name string) (string, error) {
	return proc.LookPath(s.fs, s.Get("PATH").String(), name)
}

func (s *shell) cannotRun(name string, err error) int {
	return s.fail(proc.FailureCode(err), "%s: %s", name, vfs.Reason(err))
}

func (s *shell) exec(args []string) int {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return 0
	}
	s.jump = exiting
	if _, err := s.lookPath(args[0]); err != nil {
		return s.cannotRun(args[0], err)
	}
	s.exitTrap = ""
	if s.signals == nil {
		return s.command(args)
	}
	status, err := s.p.Exec(s.spec(args))
	if errors.Is(err, syscall.ENOEXEC) {
		status, err = s.p.Exec(s.asScript(s.spec(args)))
	}
	if err != nil {
		return s.cannotRun(args[0], err)
	}
	s.signals, s.ctx = nil, s.p.Group.Context() // the status is the program's, even after a signal
	return status
}
