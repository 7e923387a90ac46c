package proc

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"

	"github.com/okdup/okdup/internal/feature/lab/machine/vnet"
)

// Listen binds a "tcp" address or a "unix" path. The listener and its
// connections close when the process ends; a socket's file stays, as on Linux.
func (p *Process) Listen(network, address string) (net.Listener, error) {
	listener, err := p.listen(network, address)
	if err != nil {
		return nil, err
	}
	p.AtExit(listener.Abort)
	return listener, nil
}

func (p *Process) listen(network, address string) (*vnet.Listener, error) {
	if network != "unix" {
		return p.Kernel.Net.Listen(network, address)
	}
	listener := vnet.NewListener(&net.UnixAddr{Net: network, Name: address}, nil)
	err := p.FS.Mknod(address, fs.ModeSocket|0o755, listener)
	if errors.Is(err, fs.ErrExist) {
		err = syscall.EADDRINUSE
	}
	if err != nil {
		return nil, &net.OpError{Op: "listen", Net: network, Addr: listener.Addr(), Err: err}
	}
	return listener, nil
}

// Dial connects to a "tcp" address or a "unix" path, until the process ends.
func (p *Process) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	dial := p.Kernel.Net.Dial
	if network == "unix" {
		dial = p.dialUnix
	}
	conn, err := dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	conn.(*vnet.Conn).OnClose(p.AtExit(func() { conn.Close() }))
	return conn, nil
}

func (p *Process) dialUnix(_ context.Context, network, address string) (net.Conn, error) {
	remote := &net.UnixAddr{Net: network, Name: address}
	device, err := p.FS.Device(address)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Addr: remote, Err: errors.Unwrap(err)}
	}
	if listener, ok := device.(*vnet.Listener); ok {
		if conn, ok := listener.Connect(&net.UnixAddr{Net: network}, remote); ok {
			return conn, nil
		}
	}
	return nil, &net.OpError{Op: "dial", Net: network, Addr: remote, Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
}
