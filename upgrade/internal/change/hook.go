package change

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/hook"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Hook runs a file of the operator's, and notes in the journal that it has finished.
type Hook struct {
	settings.Hook
	// Ansible is nil in a lab, where nothing runs on the operator's machine.
	Ansible *hook.Ansible
	// MasterDown is set if the host's API does not run meanwhile.
	MasterDown bool
}

func (c Hook) Describe() Description {
	how := "a script, run on the host by " + strings.Join(c.Interpreter, " ")
	switch {
	case c.IsTasks() && c.Ansible == nil:
		how = "Ansible tasks, not run in the lab"
	case c.IsTasks():
		how = "Ansible tasks, run by " + hook.Program
	}
	return Description{Action: "hook", Target: string(c.Point) + "=" + c.Path, Edits: []string{how, c.Digest}}
}

func (c Hook) Apply(ctx context.Context, env *Env) error {
	if err := c.run(ctx, env); err != nil {
		return fmt.Errorf("%s (%s), which the next run starts again: %w", c.Point, c.Path, err)
	}
	return env.Journal.Record(ctx, journal.Entry{Event: journal.StepDone, Name: journal.HookName(string(c.Point)), Host: env.Host.Name})
}

func (c Hook) run(ctx context.Context, env *Env) error {
	switch {
	case c.Fault != nil:
		return errors.New("the file " + c.Fault.Problem)
	case !c.IsTasks():
		return c.runScript(ctx, env)
	case c.Ansible == nil:
		env.Emit(diag.Notice, "the tasks of "+string(c.Point)+" are not run in the lab")
		return nil
	}
	// Ansible's writes bypass the lock's guard, so first run a no-op through it, which fails if the lock is lost.
	if err := env.run(ctx, host.Command("true"), 1); err != nil {
		return err
	}
	target := env.hookTarget()
	target.Down = c.MasterDown
	return c.Ansible.Run(ctx, c.File, target, func(line string) { env.Emit(diag.Notice, line) })
}

func (c Hook) runScript(ctx context.Context, env *Env) error {
	workspace, err := env.workspace(ctx, env.Host.Name)
	if err != nil {
		return err
	}
	file := path.Join(workspace.Dir, "hook-"+rand.Text())
	if err := workspace.Conn.Upload(ctx, file, c.Content); err != nil {
		return err
	}
	return env.job(ctx, host.HookJob, host.RunHook(file, string(c.Point), env.Host.Name, env.nodeName(), c.Interpreter), 1)
}

func (e *Env) hookTarget() hook.Target { return hook.Target{Host: e.Host.Name, Node: e.nodeName()} }

// TryAnsible has Ansible run a module that changes nothing.
type TryAnsible struct{ Ansible *hook.Ansible }

func (TryAnsible) Describe() Description {
	return Description{Action: "run", Target: "Ansible's ping module, through " + hook.Program}
}

func (c TryAnsible) Apply(ctx context.Context, env *Env) error {
	if err := c.Ansible.Reach(ctx, env.hookTarget()); err != nil {
		return fmt.Errorf("the hooks need Ansible, which cannot work on this host: %w", err)
	}
	return nil
}
