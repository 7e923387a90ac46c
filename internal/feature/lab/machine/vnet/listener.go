package vnet

import (
	"net"
	"sync"
)

// Listener accepts in-memory connections. It is a net.Listener.
type Listener struct {
	addr    net.Addr
	release func()

	mu      sync.Mutex
	arrived *sync.Cond
	backlog []*Conn
	open    map[*Conn]bool
	closed  bool
}

// NewListener returns a listener that calls release, if set, when it closes.
func NewListener(addr net.Addr, release func()) *Listener {
	l := &Listener{addr: addr, release: release, open: map[*Conn]bool{}}
	l.arrived = sync.NewCond(&l.mu)
	return l
}

// Connect returns the client's end of a new connection, unless the listener is closed.
func (l *Listener) Connect(from, to net.Addr) (*Conn, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, false
	}
	client, server := Pipe(from, to)
	server.OnClose(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, server)
	})
	l.open[server] = true
	l.backlog = append(l.backlog, server)
	l.arrived.Signal()
	return client, true
}

// Accept waits for a connection.
func (l *Listener) Accept() (net.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.backlog) == 0 {
		if l.closed {
			return nil, &net.OpError{Op: "accept", Net: l.addr.Network(), Addr: l.addr, Err: net.ErrClosed}
		}
		l.arrived.Wait()
	}
	conn := l.backlog[0]
	l.backlog = l.backlog[1:]
	return conn, nil
}

// Addr is the address that was bound.
func (l *Listener) Addr() net.Addr { return l.addr }

// Close refuses new connections. Accepted ones stay open.
func (l *Listener) Close() error {
	l.mu.Lock()
	waiting, first := l.backlog, !l.closed
	l.backlog, l.closed = nil, true
	l.arrived.Broadcast()
	l.mu.Unlock()
	if first && l.release != nil {
		l.release()
	}
	for _, conn := range waiting {
		conn.Close()
	}
	return nil
}

// Abort closes the listener and every connection it accepted, as its owner's death does.
func (l *Listener) Abort() {
	l.Close()
	l.mu.Lock()
	open := l.open
	l.open = nil
	l.mu.Unlock()
	for conn := range open {
		conn.Close()
	}
}
