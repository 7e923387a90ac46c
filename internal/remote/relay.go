package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
)

// relayScript joins its input and output to a TCP connection. When the peer
// closes, so do both its outputs, or sshd would not pass the end on.
const relayScript = `exec 3<>"/dev/tcp/$1/$2" || exit; echo open; exec 2>/dev/null; cat <&3 & exec >&-; cat >&3; kill %1`

// relays stand in for tunnels where sshd forbids forwarding. Each is a session
// that may last for hours, so they get SSH connections of their own and never
// keep a command, or each other, waiting.
type relays struct {
	needed atomic.Bool

	mu       sync.Mutex
	carriers []*carrier
}

// carrier is a connection for relays.
type carrier struct {
	*sshTransport
	used, room int
}

var errCarrierFull = errors.New("sshd grants no further session")

// reserve finds room for a relay, on a new connection like main's if need be.
func (r *relays) reserve(main *sshTransport) *carrier {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.carriers {
		if c.used < c.room {
			c.used++
			return c
		}
	}
	c := &carrier{sshTransport: newSSHTransport(main.pool, main.name, main.connect), used: 1, room: sessionsAtOnce}
	c.impatient = true
	r.carriers = append(r.carriers, c)
	return c
}

// release gives back a reservation, and notes if sshd had no room for it.
func (r *relays) release(c *carrier, full bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.used--
	if full {
		c.room = max(1, c.used)
	}
}

func (h *Host) relay(ctx context.Context, address string) (net.Conn, error) {
	host, port, err := splitAddress("tcp", address)
	if err != nil {
		return nil, err
	}
	// Connecting takes no privilege, so sudo is left out.
	a := access{oddShell: h.target.Pinned == nil}
	line := a.commandLine(h.pool.marker, Script("relay", relayScript, host, port).Args)
	for {
		c := h.relays.reserve(h.transport.(*sshTransport))
		r, err := h.pool.begin(ctx, c, launch{line: line, harmless: true}, "")
		if err != nil {
			full := errors.Is(err, errCarrierFull)
			h.relays.release(c, full)
			if full {
				continue
			}
			return nil, h.diagnose(a, err)
		}
		end := func() {
			r.abandon()
			h.relays.release(c, false)
		}
		keep := context.AfterFunc(ctx, r.abandon)
		verdict, _ := r.output.ReadString('\n')
		if verdict == "open\n" && keep() {
			return bridge(r.output, r.stdin, end, address), nil
		}
		said := r.errorOutput()
		_, err = r.wait()
		keep()
		end()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("connect failed: %s", lastLines(string(said), 1))
	}
}
