package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

// connection is one logged-in SSH connection.
type connection struct {
	*ssh.Client
	// description says who is logged in where, for the log.
	description string
	// life ends, with the reason, when the connection does.
	life context.Context
	end  context.CancelCauseFunc
}

// drop closes the connection and records why.
func (c *connection) drop(reason error) {
	c.end(reason)
	_ = c.Close()
}

// lost gives the error for work that was cut short, and makes sure that the
// connection is not used again.
func (c *connection) lost(mayHaveRun bool) *ConnectionError {
	c.drop(errHungUp)
	return lostConnection(context.Cause(c.life), mayHaveRun)
}

var errHungUp = errors.New("the SSH connection was closed")

// heardConn notes whether anything arrives.
type heardConn struct {
	net.Conn
	heard atomic.Bool
}

func (c *heardConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if n > 0 {
		c.heard.Store(true)
	}
	return n, err
}

// keepAlive drops a connection that stays silent for count intervals. Any data
// counts as an answer, since the real one may queue behind a large download.
func (c *connection) keepAlive(wire *heardConn, interval time.Duration, count int) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var asking atomic.Bool
	for silent := 0; ; {
		select {
		case <-c.life.Done():
			return
		case <-ticker.C:
		}
		if silent++; wire.heard.Swap(false) {
			silent = 0
		}
		if silent >= count {
			c.drop(fmt.Errorf("no answer for %s", interval*time.Duration(count)))
			return
		}
		if !asking.Swap(true) {
			go func() {
				_, _, _ = c.SendRequest("keepalive@openssh.com", true, nil)
				asking.Store(false)
			}()
		}
	}
}

// link is a connection that is made on first use and again after a drop.
type link struct {
	pool    *Pool
	name    string
	connect func(context.Context) (*connection, error)

	current atomic.Pointer[connection]
	// failures counts failed rounds of dialling. Callers that waited through
	// one share its error rather than each sit out a timeout in turn.
	failures atomic.Int64
	dialling semaphore
	failure  *ConnectionError
	// forgiven lets the next caller dial whatever the last failure was.
	forgiven atomic.Bool
	lease    lease
	// keep makes the link stay open for good.
	keep sync.Once
}

func (p *Pool) newLink(name string, connect func(context.Context) (*connection, error)) *link {
	l := &link{pool: p, name: name, connect: connect, dialling: make(semaphore, 1)}
	p.linksMu.Lock()
	defer p.linksMu.Unlock()
	p.links = append(p.links, l)
	return l
}

// Retry allows one more login after a refusal, which is otherwise final.
func (h *Host) Retry() {
	h.pool.linksMu.Lock()
	defer h.pool.linksMu.Unlock()
	for _, l := range h.pool.links {
		if l.name == h.Name() {
			l.forgiven.Store(true)
		}
	}
}

func (l *link) get(ctx context.Context) (*connection, error) {
	failuresBefore := l.failures.Load()
	if err := l.dialling.acquire(ctx); err != nil {
		return nil, err
	}
	defer l.dialling.release()
	if c := l.current.Load(); c != nil && c.life.Err() == nil {
		return c, nil
	}
	if !l.forgiven.Swap(false) && l.failure != nil && (l.failure.permanent() || l.failures.Load() != failuresBefore) {
		return nil, l.failure
	}
	c, err := l.establish(ctx)
	if err != nil {
		if e := asConnectionError(err); e != nil {
			l.failure = e
			l.failures.Add(1)
		}
		return nil, err
	}
	l.failure = nil
	l.current.Store(c)
	if l.pool.life.Err() != nil {
		l.close()
		return nil, ErrClosed
	}
	return c, nil
}

// establish tries again when the server hangs up before the login, as sshd does
// beyond MaxStartups.
func (l *link) establish(ctx context.Context) (*connection, error) {
	const tries = 5
	wait := l.pool.timing.firstRetry
	for n := 1; ; n++ {
		began := time.Now()
		c, err := l.connect(ctx)
		if err == nil {
			l.pool.log.write(entry{began: began, host: l.name, action: "connect", outcome: c.description})
			return c, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		l.pool.log.write(entry{began: began, host: l.name, action: "connect", outcome: outcomeOf(err, "")})
		if e := asConnectionError(err); e == nil || !e.transient || n == tries {
			return nil, err
		}
		if err := pause(ctx, wait); err != nil {
			return nil, err
		}
		wait *= 2
	}
}

func (l *link) close() {
	if c := l.current.Load(); c != nil {
		c.drop(ErrClosed)
	}
}
