//go:build linux

package remote

import (
	"fmt"
	"io"
	"testing"
)

func TestIdleConnectionsMakeRoom(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	jump, master, workers := w.serve(&server{}), w.serve(&server{}), w.serve(&server{})
	p := w.pool()
	p.idle.most = 2
	worker := func(i int) *Host {
		target := w.target(workers, "-J", jump.address)
		target.Name = fmt.Sprint("worker", i)
		return p.Host(target)
	}
	first := p.Host(w.target(master, "-J", jump.address))
	held, err := first.Hold(t.Context(), Command{Args: []string{"cat"}})
	must(t, err)
	tunnel, err := first.Dial(t.Context(), "tcp", echoServer(t, 1).Addr().String())
	must(t, err)

	for range 2 {
		together(8, func(i int) {
			if err := ping(t, worker(i)); err != nil {
				t.Error(err)
			}
		})
	}
	open := 0
	for _, l := range p.links {
		if c := l.current.Load(); c != nil && c.life.Err() == nil {
			open++
		}
	}
	if open != 5 || workers.logins.Load() < 14 {
		t.Errorf("%d connections are open after %d logins; want the jump host's, the master's two and two idle ones", open, workers.logins.Load())
	}
	if jump.logins.Load() != 1 || master.logins.Load() != 2 {
		t.Errorf("logins: %d to the jump host and %d to the master", jump.logins.Load(), master.logins.Load())
	}
	must(t, held.Say("still here"))
	if line, err := held.Hear(); line != "still here" {
		t.Errorf("the held command said %q, %v", line, err)
	}
	_, err = tunnel.Write([]byte("x"))
	must(t, err)
	if echo, err := io.ReadAll(tunnel); string(echo) != "x" {
		t.Errorf("the tunnel gave %q, %v", echo, err)
	}
}
