package systemd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const (
	defaultTimeout     = 90 * time.Second
	defaultHoldOff     = 100 * time.Millisecond
	startLimitBurst    = 5
	startLimitInterval = 10 * time.Second

	exitChdir = 200
	exitExec  = 203
)

// Results of a run.
const (
	success   = "success"
	exitCode  = "exit-code"
	bySignal  = "signal"
	timedOut  = "timeout"
	resources = "resources"
)

// supervisor runs one life of a unit.
type supervisor struct {
	*Manager
	unit   *unit
	life   *life
	config *config

	group *proc.Group
	env   []string
}

func (s *supervisor) log(format string, args ...any) {
	fmt.Fprintf(s.unit.journal.writer("systemd[1]"), format+"\n", args...)
}

func (s *supervisor) description() string {
	return cmp.Or(s.config.get("Unit.Description"), s.unit.name)
}

func (s *supervisor) update(change func(*Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.unit.status)
}

// enter moves the unit to a state and reports it. also runs under the same lock.
func (s *supervisor) enter(state, sub string, also func()) {
	by := s.by
	s.update(func(status *Status) {
		status.Active, status.Sub = state, sub
		if s.life.ctx.Err() != nil {
			by = s.life.stopper
		}
		if also != nil {
			also()
		}
	})
	s.kernel.Events.Publish(event.Change{Kind: event.Unit, Op: state, Name: s.unit.name, By: by})
}

func (a *attempt) decide(err error) {
	select {
	case <-a.decided:
	default:
		a.err = err
		close(a.decided)
	}
}

func (s *supervisor) run(neededBy []string) {
	defer close(s.life.over)
	defer s.life.stop()
	if !s.startDependencies(neededBy) {
		s.log("Dependency failed for %s.", s.description())
		s.finish(inactive, fmt.Errorf("A dependency job for %s failed. See 'journalctl -xe' for details.", s.unit.name)) //nolint:staticcheck // systemctl's words
		return
	}
	pacer := s.kernel.NewGroup(proc.Owner{Unit: s.unit.name})
	for quickFailures := 1; ; quickFailures++ {
		result, wasUp := s.once()
		s.update(func(status *Status) { status.Result, status.MainPID = result, 0 })
		failure := s.jobFailure(result)
		pause := s.config.duration(defaultHoldOff, "Service.RestartSec")
		if wasUp && s.config.kind() == "notify" {
			quickFailures = 0
		}
		limited := quickFailures >= startLimitBurst && pause*startLimitBurst < s.config.duration(startLimitInterval, "Service.StartLimitInterval")
		switch {
		case !s.restarts(result) && result == success:
			s.log("Stopped %s.", s.description())
			s.finish(inactive, failure)
			return
		case !s.restarts(result) || limited:
			s.log("Unit %s entered failed state.", s.unit.name)
			s.finish(failed, failure)
			return
		}
		s.enter(activating, "auto-restart", func() {
			s.unit.attempt.decide(failure)
			s.unit.attempt = &attempt{decided: make(chan struct{})}
		})
		if !pacer.Poll(s.life.ctx, pause) {
			s.finish(inactive, s.jobFailure(result))
			return
		}
		s.log("%s holdoff time over, scheduling restart.", s.unit.name)
	}
}

func (s *supervisor) finish(state string, err error) {
	var last *attempt
	s.enter(state, strings.Replace(state, inactive, "dead", 1), func() {
		last, s.unit.life = s.unit.attempt, nil
		s.unit.collect()
	})
	last.decide(err)
}

func (s *supervisor) jobFailure(result string) error {
	reason := map[string]string{exitCode: "the control process exited with error code", timedOut: "a timeout was exceeded",
		bySignal: "a fatal signal was delivered to the control process", resources: "a configured resource limit was exceeded"}[result]
	switch {
	case s.life.ctx.Err() != nil:
		return errors.New("Job for " + s.unit.name + " canceled.")
	case result == success:
		return nil
	}
	return errors.New("Job for " + s.unit.name + " failed because " + reason + `. See "systemctl status ` + s.unit.name + `" and "journalctl -xe" for details.`)
}

func (s *supervisor) restarts(result string) bool {
	_, current := s.Manager.unit(s.unit.name)
	if s.life.ctx.Err() != nil || current.load != loaded {
		return false
	}
	switch current.get("Service.Restart") {
	case "always":
		return true
	case "on-failure":
		return result != success
	case "on-success":
		return result == success
	case "on-abnormal", "on-abort":
		return result == bySignal || result == timedOut
	}
	return false
}

func (s *supervisor) startDependencies(neededBy []string) bool {
	required := s.config.list("Unit.Requires", "Unit.BindsTo")
	for _, name := range append(s.config.list("Unit.Wants"), required...) {
		if slices.Contains(neededBy, name) {
			continue
		}
		a, err := s.begin(name, neededBy)
		if err == nil && slices.Contains(s.config.list("Unit.After"), name) {
			err = a.wait(s.life.ctx)
		}
		if err != nil && slices.Contains(required, name) {
			return false
		}
	}
	return true
}

// once starts the service, waits until it ends or must stop, and cleans up.
func (s *supervisor) once() (result string, wasUp bool) {
	_, s.config = s.Manager.unit(s.unit.name)
	s.enter(activating, "start", func() { s.unit.status.Starts, s.unit.status.ExitStatus = s.unit.status.Starts+1, 0 })
	s.log("Starting %s...", s.description())
	env, err := s.config.environment(s.kernel.FS)
	if err != nil {
		s.log("%s: %v", s.unit.name, err)
		return resources, false
	}
	ready := make(chan struct{})
	s.env = append([]string{"PATH=" + proc.DefaultPath, "LANG=en_US.UTF-8"}, env...)
	s.group = s.kernel.NewGroup(proc.Owner{Unit: s.unit.name, SSH: s.config.bySSH, OnReady: sync.OnceFunc(func() { close(ready) })})

	main, result := s.startUp(ready)
	remains := s.config.enabled("Service.RemainAfterExit") || s.config.kind() == "forking" || len(s.config.settings["Service.ExecStart"]) == 0
	if wasUp = result == success && s.life.ctx.Err() == nil && (main != nil || remains); wasUp {
		result = s.stayUp(main)
	}
	s.shutDown(wasUp)
	return result, wasUp
}

func (s *supervisor) startUp(ready <-chan struct{}) (main *proc.Process, result string) {
	ctx := s.life.ctx
	if limit := s.config.duration(defaultTimeout, "Service.TimeoutStartSec", "Service.TimeoutSec"); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.kernel.Clock.Timeout(limit))
		defer cancel()
	}
	if result = s.commands(ctx, "ExecStartPre"); result != success {
		return nil, result
	}
	if kind := s.config.kind(); kind == "oneshot" || kind == "forking" || s.config.get("Service.ExecStart") == "" {
		result = s.commands(ctx, "ExecStart")
	} else {
		main, result = s.startMain(ctx, ready)
	}
	if result == success && ctx.Err() == nil {
		result = s.commands(ctx, "ExecStartPost")
	}
	return main, result
}

func (s *supervisor) startMain(ctx context.Context, ready <-chan struct{}) (*proc.Process, string) {
	args, _ := commandLine(s.config.get("Service.ExecStart"), s.env)
	main := s.spawn(args)
	if main == nil {
		return nil, resources
	}
	s.update(func(status *Status) { status.MainPID, status.LastPID = main.PID, main.PID })
	if s.config.kind() != "notify" {
		return main, success
	}
	select {
	case <-ready:
		return main, success
	case <-main.Done():
		return nil, s.mainExited(main)
	case <-ctx.Done():
		return nil, s.interrupted(ctx)
	}
}

func (s *supervisor) interrupted(ctx context.Context) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		s.log("%s operation timed out. Terminating.", s.unit.name)
		return timedOut
	}
	return success
}

func (s *supervisor) stayUp(main *proc.Process) string {
	sub, exited := "exited", (<-chan struct{})(nil)
	if main != nil {
		sub, exited = "running", main.Done()
	}
	s.log("Started %s.", s.description())
	var current *attempt
	s.enter(active, sub, func() { current, s.unit.status.Since, s.unit.status.Result = s.unit.attempt, time.Now(), success })
	current.decide(nil)
	s.by = event.Actor{} // whatever follows is not the starter's doing
	select {
	case <-exited:
		if result := s.mainExited(main); result != success || !s.config.enabled("Service.RemainAfterExit") {
			return result
		}
		s.enter(active, "exited", func() { s.unit.status.MainPID = 0 })
		<-s.life.ctx.Done()
		return success
	case <-s.life.ctx.Done():
		s.log("Stopping %s...", s.description())
		return success
	}
}

func (s *supervisor) mainExited(main *proc.Process) string {
	code := main.Wait()
	s.update(func(status *Status) { status.ExitStatus = code })
	switch signal := proc.Signal(code - 128); {
	case code == 0 || signal == proc.TERM || signal == proc.HUP || signal == proc.INT || signal == proc.PIPE:
		return success
	case signal == proc.KILL || signal == proc.ABRT:
		s.log("%s: main process exited, code=killed, status=%d/%s", s.unit.name, signal, signal)
		return bySignal
	}
	s.log("%s: main process exited, code=exited, status=%d/FAILURE", s.unit.name, code)
	return exitCode
}

func (s *supervisor) shutDown(wasUp bool) {
	_, s.config = s.Manager.unit(s.unit.name)
	s.enter(deactivating, "stop", nil)
	limit := s.kernel.Clock.Timeout(cmp.Or(s.config.duration(0, "Service.TimeoutStopSec", "Service.TimeoutSec"), defaultTimeout))
	ctx, cancel := context.WithTimeout(s.kernel.Context(), limit)
	defer cancel()
	if wasUp {
		s.commands(ctx, "ExecStop")
	}
	running := s.group.Processes()
	s.group.Signal(proc.TERM)
	for _, p := range running {
		select {
		case <-p.Done():
		case <-ctx.Done():
		}
	}
	s.group.Kill()

	s.group = s.kernel.NewGroup(proc.Owner{Unit: s.unit.name})
	defer s.group.Kill()
	ctx, cancel = context.WithTimeout(s.kernel.Context(), limit)
	defer cancel()
	s.commands(ctx, "ExecStopPost")
}

// commands runs the lines of one Exec setting in turn, up to the first that fails.
func (s *supervisor) commands(ctx context.Context, setting string) string {
	for _, line := range s.config.settings["Service."+setting] {
		args, mayFail := commandLine(line, s.env)
		p := s.spawn(args)
		if p == nil {
			return resources
		}
		select {
		case <-p.Done():
		case <-ctx.Done():
			return s.interrupted(ctx)
		}
		if setting == "ExecStart" {
			s.update(func(status *Status) { status.ExitStatus = p.Wait() })
		}
		if code := p.Wait(); code != 0 && !mayFail {
			s.log("%s: control process exited, code=exited status=%d", s.unit.name, code)
			return exitCode
		}
	}
	return success
}

// spawn starts a command. As under systemd, one that cannot be executed is a
// process that fails; nil means that the host can start no process at all.
func (s *supervisor) spawn(args []string) *proc.Process {
	dir, optional := strings.CutPrefix(cmp.Or(s.config.get("Service.WorkingDirectory"), "/"), "-")
	output := s.unit.journal.writer(cmp.Or(s.config.get("Service.SyslogIdentifier"), strings.TrimSuffix(s.unit.name, ".service")))
	spec := proc.Spec{Args: args, Env: s.env, Stdout: output, Stderr: output, Group: s.group}
	step, code, reason := "CHDIR", exitChdir, "No such file or directory"
	if s.kernel.FS.IsDir(dir) {
		spec.FS = s.kernel.FS.In(dir)
	}
	if spec.FS != nil || optional {
		p, err := s.kernel.Start(spec)
		if err == nil {
			return p
		}
		step, code, reason = "EXEC", exitExec, vfs.Reason(err)
	}
	s.log("Failed at step %s spawning %s: %s", step, args[0], reason)
	spec.Program = func(*proc.Process) int { return code }
	p, _ := s.kernel.Start(spec)
	return p
}
