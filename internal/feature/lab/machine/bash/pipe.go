package bash

import (
	"bytes"
	"io"
	"sync"
	"syscall"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

const (
	pipeCapacity = 64 << 10
	brokenPipe   = 128 + int(proc.PIPE)
)

// pipe joins two commands. It breaks only once it is full and has no reader. A real one can break
// sooner, but whether it does is a matter of timing.
type pipe struct {
	mu                             sync.Mutex
	changed                        *sync.Cond
	buffer                         bytes.Buffer
	readerGone, writerGone, broken bool
}

func newPipe() *pipe {
	p := &pipe{}
	p.changed = sync.NewCond(&p.mu)
	return p
}

func (p *pipe) Read(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.buffer.Len() == 0 {
		if p.writerGone {
			return 0, io.EOF
		}
		p.changed.Wait()
	}
	p.changed.Broadcast()
	return p.buffer.Read(data)
}

// Ready says that a read would not block.
func (p *pipe) Ready() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.buffer.Len() > 0 || p.writerGone
}

func (p *pipe) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.buffer.Len() >= pipeCapacity {
		if p.broken = p.readerGone; p.broken {
			return 0, syscall.EPIPE
		}
		p.changed.Wait()
	}
	p.changed.Broadcast()
	return p.buffer.Write(data)
}

func (p *pipe) closeReader() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.readerGone = true
	p.changed.Broadcast()
}

// closeWriter reports whether a write met a broken pipe.
func (p *pipe) closeWriter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writerGone = true
	p.changed.Broadcast()
	return p.broken
}
