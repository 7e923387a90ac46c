// Package balancer passes TCP connections on to whichever master takes them.
package balancer

import (
	"context"
	"net"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vnet"
)

// Dialer connects from the balancer's place in the network.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Serve hands connections to the backends in turn, passing over those that are down, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, dial Dialer, backends []string) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for turn := 0; ; turn++ {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			defer context.AfterFunc(ctx, func() { client.Close() })()
			for i := range backends {
				if backend, err := dial(ctx, "tcp", backends[(turn+i)%len(backends)]); err == nil {
					go relay(backend, client)
					relay(client, backend)
					return
				}
			}
		}()
	}
}

func relay(to, from net.Conn) {
	defer to.Close()
	vnet.Relay(to, from)
}

// HAProxy is the haproxy program. Of its configuration it follows the bind and server lines.
func HAProxy(p *proc.Process) int {
	options, err := getopt.Parse(p.Args[1:], "f=")
	if err != nil {
		return p.Fail(1, "%v", err)
	}
	config, err := p.FS.ReadFile(options.Value("f"))
	if err != nil {
		return p.Fail(1, "%v", err)
	}
	var address string
	var backends []string
	for line := range strings.Lines(string(config)) {
		switch words := strings.Fields(line); {
		case len(words) >= 2 && words[0] == "bind":
			address = strings.TrimPrefix(words[1], "*")
		case len(words) >= 3 && words[0] == "server":
			backends = append(backends, words[2])
		}
	}
	listener, err := p.Listen("tcp", address)
	if err != nil {
		return p.Fail(1, "cannot bind socket: %v", err)
	}
	p.Ready()
	Serve(p.Context(), listener, p.Dial, backends)
	return 0
}
