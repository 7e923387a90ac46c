package sdn

import (
	"context"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

const (
	ovsRunDir = "/var/run/openvswitch"
	database  = "ovsdb-server"
	vswitch   = "ovs-vswitchd"
)

// A daemon counts as running wherever its socket can be reached, so a container finds the host's
// Open vSwitch only through a mount.
var ovsSockets = map[string]string{database: ovsRunDir + "/db.sock", vswitch: ovsRunDir + "/ovs-vswitchd.ctl"}

// OVSControl is the ovs-ctl script.
func OVSControl(p *proc.Process) int {
	var command string
	daemons := []string{database, vswitch}
	for _, arg := range p.Args[1:] {
		switch {
		case arg == "--no-"+database || arg == "--no-"+vswitch:
			daemons = slices.DeleteFunc(daemons, func(name string) bool { return arg == "--no-"+name })
		case strings.HasPrefix(arg, "--system-id=") || arg == "--no-monitor" || arg == "--no-mlockall":
		case !strings.HasPrefix(arg, "-") && command == "":
			command = arg
		default:
			return p.Fail(1, "unknown option %q (use --help for help)", arg)
		}
	}
	status := 0
	for _, name := range daemons {
		running := accepts(p, ovsSockets[name])
		switch {
		case command == "stop":
			stopDaemon(p, name, running)
		case command != "start" && command != "status":
			return p.Fail(1, "unknown command %q (use --help for help)", command)
		case running:
			p.Printf("%s is running\n", name)
		case command == "status":
			p.Printf("%s is not running\n", name)
			status = 1
		default:
			if err := startDaemon(p, name); err != nil {
				return p.Fail(1, "Starting %s failed: %v", name, err)
			}
			p.Printf("Starting %s [  OK  ]\n", name)
		}
	}
	return status
}

// startDaemon leaves a process behind in the caller's unit or container.
func startDaemon(p *proc.Process, name string) error {
	if err := p.FS.MkdirAll(ovsRunDir, 0o755); err != nil {
		return err
	}
	if name == database && !p.FS.Exists("/etc/openvswitch/conf.db") {
		if err := p.FS.WriteFile("/etc/openvswitch/conf.db", []byte("OVSDB JSON\n"), 0o640); err != nil {
			return err
		}
	}
	started := make(chan error, 1)
	_, err := p.Kernel.Start(proc.Spec{Args: []string{name}, FS: p.FS, Group: p.Group, Program: func(daemon *proc.Process) int {
		err := holdSocket(daemon, ovsSockets[name])
		if started <- err; err != nil {
			return 1
		}
		<-daemon.Context().Done()
		_ = daemon.FS.Remove(ovsSockets[name]) // someone may have tidied up first
		return 0
	}})
	if err != nil {
		return err
	}
	return <-started
}

func stopDaemon(p *proc.Process, name string, running bool) {
	for _, other := range p.Visible() {
		if running && other.Name() == name {
			other.Signal(proc.TERM)
			other.Wait()
			p.Printf("Exiting %s (%d) [  OK  ]\n", name, other.PID)
		}
	}
}

// VSwitchControl is ovs-vsctl. It keeps no settings, but needs the database.
func VSwitchControl(p *proc.Process) int {
	words := slices.DeleteFunc(slices.Clone(p.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch {
	case !accepts(p, ovsSockets[database]):
		return p.Fail(1, "unix:%s: database connection failed", ovsSockets[database])
	case len(words) == 1 && words[0] == "show", len(words) >= 4 && words[0] == "set":
		return 0
	}
	return p.Fail(1, "unknown command '%s'; use --help for help", strings.Join(words, " "))
}

// holdSocket replaces a stale socket and keeps each connection open until its other end closes.
func holdSocket(p *proc.Process, file string) error {
	_ = p.FS.Remove(file) // there may be none
	listener, err := p.Listen("unix", file)
	if err != nil {
		return err
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go drain(conn)
		}
	}()
	return nil
}

func drain(conn net.Conn) {
	defer conn.Close()
	_, _ = io.Copy(io.Discard, conn) // only the end matters
}

func accepts(p *proc.Process, socket string) bool {
	conn, err := p.Dial(context.Background(), "unix", socket)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
