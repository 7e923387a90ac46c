package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

// Dial opens a connection from the host's point of view: the host resolves the
// name, and 127.0.0.1 is the host itself. The connection outlives ctx and
// supports deadlines. It works before AllowWrites, since only the client of a
// protocol can tell its reads from its writes.
func (h *Host) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, done := h.pool.bound(ctx, h.pool.timing.start+h.pool.timing.connect)
	defer done()
	var conn net.Conn
	err := h.persist(ctx, func() bool { return true }, func() (err error) {
		began := time.Now()
		conn, err = h.dialOnce(ctx, network, address)
		h.pool.log.write(entry{began: began, host: h.Name(), action: "tunnel " + address, outcome: outcomeOf(err, "open")})
		return err
	})
	if err != nil {
		return nil, h.explain("tunnel to "+address, err)
	}
	return conn, nil
}

func (h *Host) dialOnce(ctx context.Context, network, address string) (net.Conn, error) {
	if !h.relays.needed.Load() || !strings.HasPrefix(network, "tcp") {
		conn, err := h.transport.dial(ctx, network, address)
		if !errors.Is(err, errNoForwarding) || !strings.HasPrefix(network, "tcp") {
			return conn, err
		}
	}
	conn, err := h.relay(ctx, address)
	if err == nil {
		h.relays.needed.Store(true)
	}
	return conn, err
}

var errNoForwarding = errors.New("sshd does not allow forwarding")

func (l *link) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if network != "unix" {
		if _, _, err := splitAddress(network, address); err != nil {
			return nil, err
		}
	}
	// Only the few hosts that serve something get tunnels, and the run needs those to its end.
	l.keep.Do(func() { l.pool.idle.use(l) })
	c, err := l.get(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := interruptible(ctx, func() (net.Conn, error) { return c.Dial(network, address) })
	refusal, refused := errors.AsType[*ssh.OpenChannelError](err)
	switch {
	case err == nil:
		return bridge(conn, conn, func() { _ = conn.Close() }, address), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !refused:
		return nil, c.lost(false)
	case refusal.Reason == ssh.ConnectionFailed:
		return nil, fmt.Errorf("connect failed: %s", refusal.Message)
	}
	return nil, errNoForwarding
}

func splitAddress(network, address string) (host, port string, err error) {
	if network != "tcp" && network != "tcp4" && network != "tcp6" {
		return "", "", net.UnknownNetworkError(network)
	}
	if host, port, err = net.SplitHostPort(address); err == nil {
		_, err = parsePort(port)
	}
	return host, port, err
}

// bridge makes a net.Conn with working deadlines, which SSH channels lack, out
// of two streams. It calls end when either side closes.
func bridge(r io.Reader, w io.Writer, end func(), address string) net.Conn {
	near, far := net.Pipe()
	end = sync.OnceFunc(end)
	go func() {
		_, _ = io.Copy(far, r)
		_ = far.Close()
		end()
	}()
	go func() {
		if _, err := io.Copy(w, far); err != nil {
			// The peer has gone, but what it sent last is still to be read.
			_, _ = io.Copy(io.Discard, far)
		}
		end()
	}()
	return bridgedConn{near, tunnelAddress(address)}
}

type bridgedConn struct {
	net.Conn
	remote net.Addr
}

func (c bridgedConn) RemoteAddr() net.Addr { return c.remote }

type tunnelAddress string

func (tunnelAddress) Network() string  { return "tcp" }
func (a tunnelAddress) String() string { return string(a) }
