package remote

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// localTransport runs processes on the machine that okdup runs on.
type localTransport struct{}

func (localTransport) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

// Without round trips to save, each batch gets a new shell.
func (localTransport) keepShell(sh *shell) { sh.abandon() }
func (localTransport) takeShell() *shell   { return nil }

func (localTransport) start(ctx context.Context, l launch) (*process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cmd := exec.Command("/bin/sh", "-c", l.line)
	// In a group of its own the command does not get the operator's Ctrl-C,
	// just as on any other host. It keeps the terminal that requiretty wants.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	ours, err := startPiped(cmd)
	if err != nil {
		return nil, fmt.Errorf("start a local shell: %w", err)
	}
	ended, abandoned := make(chan struct{}), make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState tells
		close(ended)
	}()
	proc := new(process)
	*proc = process{
		stdin: ours.stdin, stdout: ours.stdout, stderr: ours.stderr,
		wait: func() (int, error) {
			select {
			case <-abandoned:
			case <-ended:
			}
			select {
			case <-abandoned: // even if it has ended, its output may have been cut
				return 0, io.ErrClosedPipe
			default:
			}
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		},
		abandon: sync.OnceFunc(func() {
			close(abandoned)
			ours.close()
			select {
			case <-ended:
			default:
				if proc.harmless.Load() {
					_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
				}
			}
		}),
	}
	proc.harmless.Store(l.harmless)
	return proc, nil
}

// pipes are one side of a child's standard streams.
type pipes struct{ stdin, stdout, stderr *os.File }

func (p pipes) close() { _, _, _ = p.stdin.Close(), p.stdout.Close(), p.stderr.Close() }

// startPiped starts cmd with pipes that, unlike exec's own, outlive its Wait.
func startPiped(cmd *exec.Cmd) (ours pipes, err error) {
	var theirs pipes
	defer func() {
		theirs.close()
		if err != nil {
			ours.close()
		}
	}()
	if theirs.stdin, ours.stdin, err = os.Pipe(); err != nil {
		return ours, err
	}
	if ours.stdout, theirs.stdout, err = os.Pipe(); err != nil {
		return ours, err
	}
	if ours.stderr, theirs.stderr, err = os.Pipe(); err != nil {
		return ours, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs.stdin, theirs.stdout, theirs.stderr
	return ours, cmd.Start()
}
