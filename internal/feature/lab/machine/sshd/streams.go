package sshd

import (
	"bufio"
	"io"
	"sync"
	"syscall"
	"time"
)

const (
	// A script writes line by line. Gathering its output saves a packet for each line, at both ends.
	gatherFor  = time.Millisecond
	gatherUpTo = 32 << 10
)

// output carries a session's two output streams, in the order written, from any number of processes.
type output struct {
	mu      sync.Mutex
	to      io.Writer
	pending []byte
	// err is set once the client has left.
	err error
}

type stream struct {
	*output
	to io.Writer
}

func (s stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.output.to != s.to || len(s.pending) >= gatherUpTo {
		s.send()
	}
	if s.err != nil {
		return 0, s.err
	}
	if len(s.pending) == 0 {
		time.AfterFunc(gatherFor, s.flush)
	}
	s.output.to, s.pending = s.to, append(s.pending, data...)
	return len(data), nil
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.send()
}

func (o *output) send() {
	if len(o.pending) == 0 {
		return
	}
	if _, err := o.to.Write(o.pending); err != nil {
		o.err = syscall.EPIPE
	}
	o.pending = o.pending[:0]
}

// clientLeft fails every later write.
func (o *output) clientLeft() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.err = syscall.EPIPE
}

// input is a session's standard input. It can say that a read would not block, which spares the
// shell's read a wait for each byte.
type input struct {
	mu     sync.Mutex
	from   io.Reader
	buffer *bufio.Reader
}

func (in *input) Read(data []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.buffer == nil {
		in.buffer = bufio.NewReader(in.from)
	}
	return in.buffer.Read(data)
}

func (in *input) Ready() bool {
	if !in.mu.TryLock() {
		return false
	}
	defer in.mu.Unlock()
	return in.buffer != nil && in.buffer.Buffered() > 0
}
