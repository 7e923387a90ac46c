// Package vnet is an in-memory TCP network between simulated hosts.
package vnet

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

const firstEphemeralPort, ephemeralPorts = 32768, 28000

// Network holds hosts and their DNS names.
type Network struct {
	mu    sync.Mutex
	names map[string]netip.Addr
	hosts map[netip.Addr]*Host
}

// New returns an empty network.
func New() *Network {
	return &Network{names: map[string]netip.Addr{}, hosts: map[netip.Addr]*Host{}}
}

// Host is one machine's network stack.
type Host struct {
	network   *Network
	ip        netip.Addr
	listeners map[netip.AddrPort]*Listener // guarded by the network's lock, as is ports
	ports     int
}

// AddHost joins a host to the network under an IPv4 address and any number of names.
func (n *Network) AddHost(ip string, names ...string) (*Host, error) {
	addr, err := netip.ParseAddr(ip)
	if err != nil || !addr.Is4() {
		return nil, fmt.Errorf("%q is not an IPv4 address", ip)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hosts[addr] != nil {
		return nil, fmt.Errorf("two hosts have the address %s", ip)
	}
	n.hosts[addr] = &Host{network: n, ip: addr, listeners: map[netip.AddrPort]*Listener{}}
	for _, name := range names {
		n.names[strings.ToLower(name)] = addr
	}
	return n.hosts[addr], nil
}

// AddName makes name resolve to ip. If ip is not an address, the name stops resolving.
func (n *Network) AddName(name, ip string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.names[strings.ToLower(name)], _ = netip.ParseAddr(ip)
}

// Lookup resolves a name, or returns an address as it is.
func (n *Network) Lookup(name string) (ip string, ok bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	addr := n.lookup(name)
	return addr.String(), addr.IsValid()
}

func (n *Network) lookup(name string) netip.Addr {
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	switch name {
	case "", "::":
		return netip.IPv4Unspecified()
	case "localhost", "localhost.localdomain", "::1":
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	if addr, err := netip.ParseAddr(name); err == nil {
		return addr
	}
	return n.names[name]
}

func (n *Network) endpoint(network, address string) (netip.AddrPort, error) {
	if network != "tcp" && network != "tcp4" {
		return netip.AddrPort{}, net.UnknownNetworkError(network)
	}
	name, portText, err := net.SplitHostPort(address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return netip.AddrPort{}, &net.AddrError{Err: "invalid port", Addr: address}
	}
	addr := n.lookup(name)
	if !addr.IsValid() {
		return netip.AddrPort{}, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	return netip.AddrPortFrom(addr, uint16(port)), nil
}

// IP is the host's address.
func (h *Host) IP() string { return h.ip.String() }

// Network is the network that the host is on.
func (h *Host) Network() *Network { return h.network }

func (h *Host) ephemeralPort() uint16 {
	h.ports++
	return uint16(firstEphemeralPort + h.ports%ephemeralPorts)
}

// Listen binds the host's own address, a loopback address or all of them.
func (h *Host) Listen(network, address string) (*Listener, error) {
	h.network.mu.Lock()
	defer h.network.mu.Unlock()
	local, err := h.network.endpoint(network, address)
	if err != nil {
		return nil, &net.OpError{Op: "listen", Net: network, Err: err}
	}
	if local.Port() == 0 {
		local = netip.AddrPortFrom(local.Addr(), h.ephemeralPort())
	}
	addr := local.Addr()
	if addr != h.ip && !addr.IsLoopback() && !addr.IsUnspecified() {
		return nil, failure("listen", "bind", local, syscall.EADDRNOTAVAIL)
	}
	for bound := range h.listeners {
		if bound.Port() == local.Port() && (bound.Addr() == addr || bound.Addr().IsUnspecified() || addr.IsUnspecified()) {
			return nil, failure("listen", "bind", local, syscall.EADDRINUSE)
		}
	}
	h.listeners[local] = NewListener(net.TCPAddrFromAddrPort(local), func() {
		h.network.mu.Lock()
		defer h.network.mu.Unlock()
		delete(h.listeners, local)
	})
	return h.listeners[local], nil
}

// Dial connects from this host. It fits http.Transport.DialContext.
func (h *Host) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	listener, local, remote, err := h.route(network, address)
	if err != nil {
		return nil, err
	}
	conn, ok := listener.Connect(net.TCPAddrFromAddrPort(local), net.TCPAddrFromAddrPort(remote))
	if !ok {
		return nil, failure("dial", "connect", remote, syscall.ECONNREFUSED)
	}
	return conn, nil
}

func (h *Host) route(network, address string) (listener *Listener, local, remote netip.AddrPort, err error) {
	h.network.mu.Lock()
	defer h.network.mu.Unlock()
	if remote, err = h.network.endpoint(network, address); err != nil {
		return nil, local, remote, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	if remote.Addr().IsUnspecified() {
		remote = netip.AddrPortFrom(h.network.lookup("localhost"), remote.Port())
	}
	peer, source := h.network.hosts[remote.Addr()], h.ip
	if remote.Addr().IsLoopback() {
		peer, source = h, remote.Addr()
	}
	if peer == nil {
		return nil, local, remote, failure("dial", "connect", remote, syscall.EHOSTUNREACH)
	}
	if listener = peer.listeners[remote]; listener == nil {
		listener = peer.listeners[netip.AddrPortFrom(netip.IPv4Unspecified(), remote.Port())]
	}
	if listener == nil {
		return nil, local, remote, failure("dial", "connect", remote, syscall.ECONNREFUSED)
	}
	return listener, netip.AddrPortFrom(source, h.ephemeralPort()), remote, nil
}

func failure(op, call string, at netip.AddrPort, errno syscall.Errno) error {
	return &net.OpError{Op: op, Net: "tcp", Addr: net.TCPAddrFromAddrPort(at), Err: os.NewSyscallError(call, errno)}
}

// RemoveHost frees an address for another host.
func (n *Network) RemoveHost(ip string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.hosts, netip.MustParseAddr(ip))
}
