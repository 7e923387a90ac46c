//go:build linux

package docker

import (
	"context"
	"net/rpc"
	"os/exec"
	"strconv"
	"time"

	simulated "github.com/okdup/okdup/internal/feature/lab/machine/docker"
)

func call[Reply any](method string, argument any) (reply Reply, err error) {
	daemon, err := rpc.Dial("unix", socket)
	if err != nil {
		return reply, simulated.ErrNotRunning
	}
	defer daemon.Close()
	err = daemon.Call("Engine."+method, argument, &reply)
	return reply, err
}

func do(method string, argument any) error {
	_, err := call[bool](method, argument)
	return err
}

// List returns the host's containers, oldest first.
func List() ([]Container, error) { return call[[]Container]("List", true) }

// Run starts a container.
func Run(spec Spec) (Container, error) { return call[Container]("Run", spec) }

// Ensure pulls an image unless the host has it.
func Ensure(image string) error {
	if present, err := call[bool]("HasImage", image); present || err != nil {
		return err
	}
	return do("Pull", image)
}

// Stop sends TERM, then KILL after grace, and returns when the container has exited.
func (c Container) Stop(grace time.Duration) error { return do("Stop", Stopping{c.ID, grace}) }

// Remove kills the container and forgets it.
func (c Container) Remove() error { return do("Remove", c.ID) }

// Exec prepares a command in the container.
func (c Container) Exec(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "nsenter", append([]string{"--target", strconv.Itoa(c.PID), "--mount", "--pid", "--root", "--wd", "--"}, args...)...)
	command.Env, command.WaitDelay = c.Env, time.Second
	return command
}
