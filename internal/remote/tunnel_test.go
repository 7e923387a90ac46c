//go:build linux

package remote

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

func checkTunnel(t *testing.T, h *Host) {
	data := noise(100_000)
	peer := echoServer(t, int64(len(data)))
	conn, err := h.Dial(t.Context(), "tcp", peer.Addr().String())
	must(t, err)
	defer conn.Close()

	must(t, conn.SetReadDeadline(time.Now()))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a read past its deadline gave %v", err)
	}
	must(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
	go func() { _, _ = conn.Write(data) }()
	if back, err := io.ReadAll(conn); err != nil || !bytes.Equal(back, data) {
		t.Errorf("%d of %d bytes came back: %v", len(back), len(data), err)
	}

	_, err = h.Dial(t.Context(), "tcp", closedPort(t))
	if err == nil || asConnectionError(err) != nil || !strings.Contains(err.Error(), "refused") {
		t.Errorf("a closed port gave %v", err)
	}
}

func TestTunnelsWithoutForwardingLeaveRoomForCommands(t *testing.T) {
	t.Parallel()
	for _, limit := range []int32{10, 1} {
		w := newWorld(t)
		h := w.pool().Host(w.target(w.serve(&server{noForwarding: true, maxSessions: limit, profile: noisyProfile})))
		peer := echoServer(t, 1)
		conns := make([]net.Conn, 2*sessionsAtOnce)
		together(len(conns), func(i int) {
			var err error
			if conns[i], err = h.Dial(t.Context(), "tcp", peer.Addr().String()); err != nil {
				t.Error(err)
			}
		})
		must(t, ping(t, h))
		checkTunnel(t, h)
		for _, conn := range conns {
			must(t, conn.Close())
		}
	}
}

func TestBadTunnelAddressKeepsTheConnection(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.serve(&server{})
	h := w.pool().Host(w.pinned(s))
	must(t, ping(t, h))
	for _, bad := range [][2]string{{"udp", "127.0.0.1:53"}, {"tcp", "127.0.0.1"}, {"tcp", "127.0.0.1:https"}} {
		if _, err := h.Dial(t.Context(), bad[0], bad[1]); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
	if must(t, ping(t, h)); s.logins.Load() != 1 {
		t.Errorf("%d logins", s.logins.Load())
	}
}

// closedPort returns an address that refuses connections. It is the near end
// of an open one, so no parallel test can start to listen there.
func closedPort(t *testing.T) string {
	conn, err := net.Dial("tcp", echoServer(t, 1).Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn.LocalAddr().String()
}
