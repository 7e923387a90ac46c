package docker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

const defaultGrace = 10 * time.Second

// Spec describes a container. It always shares the host's network.
type Spec struct {
	Name, Image string
	Labels      map[string]string
	Command     []string // replaces the image's entrypoint and its arguments
	Args        []string // replaces the image's arguments
	Env         []string
	Dir         string
	HostPID     bool
	Mounts      []vfs.Mount
	Files       []vfs.Entry // added after mounting, such as a service account's token
}

// Container is a started container.
type Container struct {
	ID      string
	Spec    Spec
	FS      *vfs.FS
	Started time.Time

	image   *Image
	kernel  *proc.Kernel
	group   *proc.Group
	env     []string
	main    *proc.Process
	log     proc.Log
	stopper atomic.Pointer[event.Actor]
	done    chan struct{}
}

// Run starts a container from an image in the store.
func (e *Engine) Run(spec Spec) (*Container, error) {
	image := e.Image(spec.Image)
	if !e.Running() {
		return nil, e.down
	} else if image == nil {
		return nil, fmt.Errorf("no such image: %s", spec.Image)
	}
	view, err := e.kernel.FS.Container(slices.Concat(e.base, image.Files), spec.Mounts)
	if err == nil {
		view, err = view.WithPrivate(spec.Files)
	}
	if err == nil {
		err = view.MkdirAll(cmp.Or(spec.Dir, "/"), 0o755)
	}
	if err != nil {
		return nil, fmt.Errorf("preparing the container's files: %w", err)
	}
	c := &Container{Spec: spec, FS: view.In(cmp.Or(spec.Dir, "/")), Started: time.Now(), image: image, kernel: e.kernel, done: make(chan struct{}),
		env: slices.Concat([]string{"PATH=" + proc.DefaultPath, "HOME=/root", "HOSTNAME=" + e.kernel.Hostname}, image.Env, spec.Env)}
	args := slices.Concat(spec.Command, spec.Args)
	if len(args) == 0 {
		args = image.Cmd
	}
	if len(spec.Command) == 0 {
		args = slices.Concat(image.Entrypoint, args)
	}
	if err := e.start(c, args); err != nil {
		return nil, err
	}
	e.kernel.Events.Publish(event.Change{Kind: event.Container, Op: "start", Name: c.Spec.Name})
	go c.reap()
	return c, nil
}

func (e *Engine) start(c *Container, args []string) (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.running() {
		return e.down
	}
	e.created++
	c.ID = digest(fmt.Sprint(e.kernel.FQDN, " ", e.created))
	c.Spec.Name = cmp.Or(c.Spec.Name, c.ID[:12])
	c.group = e.kernel.NewGroup(proc.Owner{Container: c.Spec.Name, PrivatePIDs: !c.Spec.HostPID})
	spec := c.process(args)
	spec.Stdout, spec.Stderr = &c.log, &c.log
	if c.main, err = e.kernel.Start(spec); err != nil {
		return fmt.Errorf("oci runtime error: exec %q: %w", args[:min(1, len(args))], err)
	}
	e.containers = append(e.containers, c)
	return nil
}

func (c *Container) process(args []string) proc.Spec {
	return proc.Spec{Args: args, Env: c.env, FS: c.FS, Group: c.group}
}

// reap ends the container's other processes with its first.
func (c *Container) reap() {
	c.main.Wait()
	c.group.Kill()
	close(c.done)
	c.kernel.Events.Publish(event.Change{Kind: event.Container, Op: "exit", Name: c.Spec.Name, By: *cmp.Or(c.stopper.Load(), &event.Actor{})})
}

// Done is closed when the container has exited.
func (c *Container) Done() <-chan struct{} { return c.done }

// Running reports whether the container has not yet exited.
func (c *Container) Running() bool {
	select {
	case <-c.done:
		return false
	default:
		return true
	}
}

// ExitCode is the status of an exited container, and 0 for a running one.
func (c *Container) ExitCode() int {
	if c.Running() {
		return 0
	}
	return c.main.Wait()
}

// Logs returns what the container has printed.
func (c *Container) Logs() string { return c.log.String() }

// Stop sends TERM, then KILL after grace, and waits for the container to exit.
func (c *Container) Stop(grace time.Duration) { c.stop(event.Actor{}, grace) }

func (c *Container) stop(by event.Actor, grace time.Duration) {
	c.stopper.Store(&by)
	if grace > 0 {
		c.main.Signal(proc.TERM)
	}
	defer time.AfterFunc(c.kernel.Clock.Timeout(grace), c.group.Kill).Stop()
	<-c.done
}

// Exec runs a command in the container and returns its output and status.
func (c *Container) Exec(ctx context.Context, args ...string) (string, int) {
	if c.cannotExec() {
		return execFailure, 126
	}
	return c.kernel.Output(ctx, c.process(args))
}
