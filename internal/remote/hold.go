package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// Held is a command that stays open and converses in lines. It ends, on the host too, with Close or
// with its connection.
type Held struct {
	host *Host
	name string
	*running
}

// secondTransport keeps a held command from taking the only session that sshd grants a connection.
func (h *Host) secondTransport() transport {
	if main, overSSH := h.transport.(*sshTransport); overSSH {
		return newSSHTransport(main.pool, main.name, main.connect)
	}
	return h.transport
}

// Hold starts a command as root. It needs no AllowWrites, so it is for what leaves nothing behind.
// ctx limits only the start.
func (h *Host) Hold(ctx context.Context, command Command) (*Held, error) {
	name := command.String()
	if err := command.validate(); err != nil {
		return nil, h.refuse("hold "+name, err)
	}
	ctx, done := h.pool.bound(ctx, h.pool.timing.read)
	defer done()
	held, began := &Held{host: h, name: name}, time.Now()
	err := h.persist(ctx, func() bool { return true }, func() error {
		a, err := h.rootAccess(ctx)
		if err != nil {
			return err
		}
		line := a.commandLine(h.pool.marker, command.Args)
		held.running, err = h.pool.begin(ctx, h.aside(), launch{line: line, terminal: a.terminal, harmless: true}, a.password)
		return h.diagnose(a, err)
	})
	h.pool.log.write(entry{began: began, host: h.Name(), action: "hold " + name, outcome: outcomeOf(err, "started")})
	if err != nil {
		return nil, h.explain(name, err)
	}
	return held, nil
}

// Say sends a line.
func (c *Held) Say(line string) error {
	_, err := io.WriteString(c.stdin, line+"\n")
	return err
}

// Hear waits for a line. It fails once the command has ended.
func (c *Held) Hear() (string, error) {
	line, err := c.output.ReadString('\n')
	if err == nil {
		return strings.TrimRight(line, "\r\n"), nil
	}
	said := lastLines(string(c.errorOutput()), 3)
	code, err := c.wait()
	if err == nil {
		err = errors.New(strings.TrimSuffix(fmt.Sprintf("it ended with code %d: %s", code, said), ": "))
	}
	return "", c.host.explain(c.name, err)
}

// Close ends the command. It may be called at any time, and again.
func (c *Held) Close() { c.abandon() }
