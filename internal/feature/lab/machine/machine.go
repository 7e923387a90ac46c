// Package machine is one simulated EL7 host: files, processes, systemd, packages, Docker and an SSH
// server, all in memory. It knows nothing of OpenShift.
package machine

import (
	"context"
	"errors"
	"fmt"
	"path"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/okdup/okdup/internal/feature/lab/machine/bash"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
	"github.com/okdup/okdup/internal/feature/lab/machine/sshd"
	"github.com/okdup/okdup/internal/feature/lab/machine/systemd"
	"github.com/okdup/okdup/internal/feature/lab/machine/tools"
	"github.com/okdup/okdup/internal/feature/lab/machine/vnet"
)

// Config describes a host.
type Config struct {
	Name, IP string
	Network  *vnet.Network
	// Mirror should serve StockPackages at BaseURL.
	Mirror   *rpm.Mirror
	Registry docker.Registry
	Clock    proc.Clock

	MTU, CPUs, MemoryMB int
	// RHEL makes the host call itself Red Hat Enterprise Linux, and not CentOS.
	RHEL bool
}

// Machine is a running host.
type Machine struct {
	*proc.Kernel
	Systemd  *systemd.Manager
	Packages *rpm.Database
	Docker   *docker.Engine
	CRIO     *docker.CRIO

	rebooting sync.Mutex
	mu        sync.Mutex
	servers   []*sshd.Server
	unplugged bool
}

// New joins a freshly installed host to the network.
func New(config Config) (*Machine, error) {
	host, err := config.Network.AddHost(config.IP, config.Name)
	if err != nil {
		return nil, err
	}
	k := proc.NewKernel(proc.Identity{Hostname: config.Name, FQDN: config.Name, CPUs: config.CPUs}, host, config.Clock)
	m := &Machine{Kernel: k, Systemd: systemd.New(k), Packages: rpm.New(k, config.Mirror), Docker: docker.New(k, config.Registry, imageFiles())}
	m.CRIO = docker.NewCRIO(k, config.Registry, imageFiles())
	m.Docker.RegisterSkopeo(m.CRIO)
	m.Systemd.Reboot = m.Reboot
	m.registerPrograms()
	if err := m.install(config); err != nil {
		m.Close()
		return nil, fmt.Errorf("installing the operating system: %w", err)
	}
	return m, nil
}

func (m *Machine) registerPrograms() {
	m.Register("bash", bash.Program)
	m.Register("daemon", proc.Daemon)
	m.Register("sftp-server", proc.Abrupt(sshd.SFTPServer))
	for _, name := range builtinPrograms {
		m.Register(name, bash.Builtin(name))
	}
	for _, tool := range tools.All() {
		m.Register(path.Base(tool.Path), tool.Program())
	}
}

func (m *Machine) install(config Config) error {
	if err := errors.Join(m.FS.Put(skeleton()...), m.Packages.Install(minimalInstall()...), m.FS.Put(append(hostFiles(config), bootFiles()...)...)); err != nil {
		return err
	}
	return m.Systemd.Start(m.Context(), "systemd-journald")
}

// Run runs a bash script as root and returns all that it printed.
func (m *Machine) Run(ctx context.Context, script string) (output string, code int) {
	return m.Output(ctx, proc.Spec{Args: []string{"bash", "-c", script}, Env: sshd.LoginEnv(), FS: m.FS.In("/root")})
}

// ServeSSH lets the holder of a key log in as root, on loopback, until Close.
func (m *Machine) ServeSSH(authorized ssh.PublicKey, latency time.Duration) (*sshd.Server, error) {
	server, err := sshd.Serve(m.Kernel, authorized, latency)
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		server.Refuse(m.unplugged)
		m.servers = append(m.servers, server)
	}
	return server, err
}

// Close cuts the host's power.
func (m *Machine) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, server := range m.servers {
		server.Close()
	}
	m.Halt()
}
