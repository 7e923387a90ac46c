package bash

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// signals holds a shell process's traps, and the signals that wait for them.
type signals struct {
	mu      sync.Mutex
	traps   map[proc.Signal]string
	pending chan proc.Signal
}

func catchSignals(p *proc.Process) *signals {
	caught := &signals{traps: map[proc.Signal]string{}, pending: make(chan proc.Signal, 16)}
	p.Handle(func(signal proc.Signal) bool {
		action, trapped := caught.action(signal)
		if action != "" {
			caught.queue(signal)
		}
		return trapped
	})
	return caught
}

func (c *signals) action(signal proc.Signal) (action string, trapped bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	action, trapped = c.traps[signal]
	return action, trapped
}

func (c *signals) queue(signal proc.Signal) {
	select {
	case c.pending <- signal:
	default: // signals do not pile up
	}
}

// runTraps comes between commands, so a program in the foreground puts a trap off.
func (s *shell) runTraps() {
	for s.signals != nil && len(s.signals.pending) > 0 && !s.stopped() {
		action, _ := s.signals.action(<-s.signals.pending)
		status := s.status
		if s.script(action); !s.stopped() {
			s.status = status
		}
	}
}

func (s *shell) trap(args []string) (status int) {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 1 {
		args = []string{"-", args[0]}
	}
	for _, name := range args[min(1, len(args)):] {
		signal, known := proc.ParseSignal(strings.Replace(name, "EXIT", "0", 1))
		switch {
		case !known:
			status = s.fail(1, "trap: %s: invalid signal specification", name)
		case signal == 0 && args[0] == "-":
			s.exitTrap = ""
		case signal == 0:
			s.exitTrap = args[0]
		case s.signals != nil:
			s.signals.mu.Lock()
			if s.signals.traps[signal] = args[0]; args[0] == "-" {
				delete(s.signals.traps, signal)
			}
			s.signals.mu.Unlock()
		}
	}
	return status
}

func (s *shell) background(st *syntax.Stmt) {
	sub, foreground := s.subshell(), *st
	foreground.Background, sub.jobs, sub.files[0] = false, nil, &proc.File{Reader: proc.NoInput}
	job, err := s.p.Kernel.Start(proc.Spec{Args: s.p.Command(), FS: s.fs, Files: s.extraFiles(), Group: s.p.Group, Parent: s.p, Program: func(p *proc.Process) int {
		sub.p, sub.ctx, sub.signals = p, p.Context(), catchSignals(p)
		p.Hold(sub, sub.extraFiles())
		p.Hold(p, nil)
		if call, simple := st.Cmd.(*syntax.CallExpr); simple && !st.Negated {
			sub.simple(call, st.Redirs, true)
		} else {
			sub.statement(&foreground)
		}
		return sub.finish()
	}})
	if err != nil {
		s.abort(err)
		return
	}
	s.scopes[0].put("!", text(strconv.Itoa(job.PID)))
	s.jobs, s.status = append(s.jobs, job), 0
}

// find looks up a job such as %1, or a process ID.
func (s *shell) find(id string, among []*proc.Process) *proc.Process {
	digits, isJob := strings.CutPrefix(id, "%")
	n, _ := strconv.Atoi(digits) // nothing has the number 0
	if isJob && n > 0 && n <= len(s.jobs) {
		return s.jobs[n-1]
	}
	if i := slices.IndexFunc(among, func(p *proc.Process) bool { return p.PID == n }); i >= 0 && !isJob {
		return among[i]
	}
	return nil
}

func (s *shell) wait(args []string) (status int) {
	o, ok := s.flags("wait", args, "")
	if !ok {
		return 2
	}
	awaited := slices.Clone(s.jobs)
	if len(o.Args) > 0 {
		awaited = nil
	}
	for _, id := range o.Args {
		job := s.find(id, s.jobs)
		if job == nil {
			return s.fail(127, "wait: pid %s is not a child of this shell", id)
		}
		awaited = append(awaited, job)
	}
	var trapped chan proc.Signal
	if s.signals != nil {
		trapped = s.signals.pending
	}
	for _, job := range awaited {
		select {
		case <-job.Done():
		case signal := <-trapped:
			s.signals.queue(signal)
			return 128 + int(signal)
		case <-s.ctx.Done():
			return s.p.Killed()
		}
		if s.jobs = slices.DeleteFunc(s.jobs, func(p *proc.Process) bool { return p == job }); len(o.Args) > 0 {
			status = job.Wait()
		}
	}
	return status
}

func (s *shell) listJobs(args []string) int {
	if !slices.Equal(args, []string{"-p"}) {
		return s.fail(2, "jobs: the lab's bash has only jobs -p")
	}
	for _, job := range s.jobs {
		s.print("jobs", strconv.Itoa(job.PID)+"\n")
	}
	return 0
}

func (s *shell) kill(args []string) (status int) {
	name := "TERM"
	if len(args) > 1 && args[0] == "-s" {
		name, args = args[1], args[2:]
	} else if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		name, args = args[0][1:], args[1:]
	}
	signal, known := proc.ParseSignal(name)
	if !known {
		return s.fail(1, "kill: %s: invalid signal specification", name)
	} else if len(args) == 0 {
		return s.fail(1, "kill: usage: kill [-s sigspec | -sigspec] pid | jobspec ...")
	}
	for _, id := range args {
		if target := s.find(id, s.p.Visible()); target != nil {
			target.Signal(signal)
		} else {
			status = s.fail(1, "kill: (%s) - No such process", id)
		}
	}
	return status
}
