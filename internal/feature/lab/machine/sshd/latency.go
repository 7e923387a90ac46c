package sshd

import (
	"net"
	"slices"
	"sync"
	"time"
)

// distant delivers each write late, without holding up those that follow it.
type distant struct {
	net.Conn
	latency time.Duration
	queue   chan packet
	closed  chan struct{}
	close   func() error
}

type packet struct {
	data []byte
	due  time.Time
}

// withLatency makes each round trip on a connection that much longer.
func withLatency(conn net.Conn, latency time.Duration) net.Conn {
	if latency <= 0 {
		return conn
	}
	d := &distant{Conn: conn, latency: latency, queue: make(chan packet, 256), closed: make(chan struct{})}
	d.close = sync.OnceValue(func() error { close(d.closed); return conn.Close() })
	go d.deliver()
	return d
}

func (d *distant) Write(data []byte) (int, error) {
	select {
	case d.queue <- packet{slices.Clone(data), time.Now().Add(d.latency)}:
		return len(data), nil
	case <-d.closed:
		return 0, net.ErrClosed
	}
}

func (d *distant) Close() error { return d.close() }

func (d *distant) deliver() {
	defer d.Close()
	for {
		select {
		case p := <-d.queue:
			time.Sleep(time.Until(p.due))
			if _, err := d.Conn.Write(p.data); err != nil {
				return
			}
		case <-d.closed:
			return
		}
	}
}
