package remote

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// overProxy logs in through the standard input and output of a ProxyCommand.
func (p *Pool) overProxy(ctx context.Context, h *handshake, command string) (*connection, error) {
	// The proxy shares the terminal, to ask its own questions, but must outlast
	// a Ctrl-C: okdup still needs the connection to stop in good order.
	cmd := exec.Command("/bin/sh", "-c", "trap '' INT; exec "+command)
	streams, err := startPiped(cmd)
	if err != nil {
		return nil, failure(BadSettings, checkSettings, "ProxyCommand: %v", err)
	}
	said := make(chan string, 1)
	go func() {
		start, _ := io.ReadAll(io.LimitReader(streams.stderr, 8<<10))
		said <- lastLines(p.options.Redactor.Redact(string(start)), 3)
		_, _ = io.Copy(io.Discard, streams.stderr)
		_ = streams.stderr.Close()
	}()
	wire := bridge(streams.stdout, streams.stdin, func() {
		_, _ = streams.stdin.Close(), streams.stdout.Close()
		_ = cmd.Process.Signal(syscall.SIGHUP)
		defer time.AfterFunc(time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
	}, h.address)
	if p.options.Prompt != nil {
		h.timeout += p.timing.start // the operator may be typing a passphrase for it
	}
	c, err := h.perform(ctx, wire)
	if e := asConnectionError(err); e != nil && e.Problem == Unreachable {
		select {
		case text := <-said:
			if text != "" {
				e.Cause += "; ProxyCommand said: " + text
			}
			// Another try would only count against the account on the jump host.
			if refusedLogin(text) {
				e.Problem, e.transient = BadLogin, false
			}
		case <-time.After(2 * time.Second):
		}
		e.Fix = "check that this works here: " + command
	}
	return c, err
}

// refusedLogin recognises the refusals of a proxy that is itself ssh.
func refusedLogin(said string) bool {
	return strings.Contains(said, "Permission denied") || strings.Contains(said, "Host key verification failed")
}
