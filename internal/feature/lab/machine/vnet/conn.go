package vnet

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// window is how much a writer may run ahead of the reader.
const window = 1 << 20

// stream is one direction of a connection.
type stream struct {
	mu                      sync.Mutex
	changed                 *sync.Cond
	buffer                  bytes.Buffer
	readerGone, writerGone  bool
	readBefore, writeBefore time.Time
}

func newStream() *stream {
	s := &stream{}
	s.changed = sync.NewCond(&s.mu)
	return s
}

func (s *stream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

func (s *stream) wait(deadline time.Time) {
	if !deadline.IsZero() {
		defer time.AfterFunc(time.Until(deadline), func() { s.update(func() {}) }).Stop()
	}
	s.changed.Wait()
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && !time.Now().Before(deadline) }

// Conn is one end of a buffered connection. It is a net.Conn.
type Conn struct {
	in, out       *stream
	local, remote net.Addr
	onClose       []func() // guarded by in.mu
}

// Pipe returns the two ends of a connection.
func Pipe(from, to net.Addr) (client, server *Conn) {
	up, down := newStream(), newStream()
	return &Conn{in: down, out: up, local: from, remote: to}, &Conn{in: up, out: down, local: to, remote: from}
}

func (c *Conn) fail(op string, err error) error {
	return &net.OpError{Op: op, Net: c.local.Network(), Source: c.local, Addr: c.remote, Err: err}
}

// Read waits for data, the peer's close or the deadline.
func (c *Conn) Read(buffer []byte) (int, error) {
	s := c.in
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case s.readerGone:
			return 0, c.fail("read", net.ErrClosed)
		case passed(s.readBefore):
			return 0, c.fail("read", os.ErrDeadlineExceeded)
		case s.buffer.Len() > 0:
			s.changed.Broadcast()
			return s.buffer.Read(buffer)
		case s.writerGone:
			return 0, io.EOF
		}
		s.wait(s.readBefore)
	}
}

// Write blocks only while the peer is a whole window behind.
func (c *Conn) Write(data []byte) (int, error) {
	s := c.out
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case s.writerGone:
			return 0, c.fail("write", net.ErrClosed)
		case s.readerGone:
			return 0, c.fail("write", syscall.EPIPE)
		case passed(s.writeBefore):
			return 0, c.fail("write", os.ErrDeadlineExceeded)
		case s.buffer.Len() < window:
			s.changed.Broadcast()
			return s.buffer.Write(data)
		}
		s.wait(s.writeBefore)
	}
}

// OnClose has f called when this end is closed.
func (c *Conn) OnClose(f func()) { c.in.update(func() { c.onClose = append(c.onClose, f) }) }

// CloseWrite gives the peer end of file.
func (c *Conn) CloseWrite() error {
	c.out.update(func() { c.out.writerGone = true })
	return nil
}

// Close ends both directions. The peer can still read what was written.
func (c *Conn) Close() error {
	var hooks []func()
	c.in.update(func() { c.in.readerGone, hooks, c.onClose = true, c.onClose, nil })
	for _, hook := range hooks {
		hook()
	}
	return c.CloseWrite()
}

// LocalAddr is this end's address.
func (c *Conn) LocalAddr() net.Addr { return c.local }

// RemoteAddr is the peer's address.
func (c *Conn) RemoteAddr() net.Addr { return c.remote }

// SetDeadline sets both deadlines.
func (c *Conn) SetDeadline(t time.Time) error {
	c.in.update(func() { c.in.readBefore = t })
	return c.SetWriteDeadline(t)
}

// SetReadDeadline also affects a Read that is already waiting.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.in.update(func() { c.in.readBefore = t })
	return nil
}

// SetWriteDeadline also affects a Write that is already waiting.
func (c *Conn) SetWriteDeadline(t time.Time) error {
	c.out.update(func() { c.out.writeBefore = t })
	return nil
}
