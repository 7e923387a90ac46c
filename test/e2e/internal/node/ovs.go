//go:build linux

package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

const (
	ovsRunDir = "/var/run/openvswitch/"
	database  = "ovsdb-server"
	vswitch   = "ovs-vswitchd"
	// OVSDaemonCommand is the argument that makes the stand-in program call OVSDaemon.
	OVSDaemonCommand = "ovs-daemon"
)

// A daemon counts as running wherever its socket can be reached, so a container finds the host's
// Open vSwitch only through a mount.
func ovsSocket(daemon string) string {
	if daemon == database {
		return ovsRunDir + "db.sock"
	}
	return ovsRunDir + daemon + ".ctl"
}

// OVSDaemon is ovsdb-server or ovs-vswitchd.
func OVSDaemon(ctx context.Context, name string) error {
	files := []vfs.Entry{vfs.File(ovsRunDir+name+".pid", 0o644, strconv.Itoa(os.Getpid()))}
	if name == database {
		files = append(files, vfs.File("/etc/openvswitch/conf.db", 0o640, "OVSDB JSON\n"))
	}
	if err := system.Put("/", files...); err != nil {
		return err
	}
	listener, err := holdSocket(ovsSocket(name))
	if err != nil {
		return err
	}
	<-ctx.Done()
	return listener.Close()
}

// OVSControl is ovs-ctl.
func OVSControl(ctx context.Context, args []string) error {
	var command string
	daemons := []string{database, vswitch}
	for _, arg := range args {
		switch {
		case arg == "--no-"+database || arg == "--no-"+vswitch:
			daemons = slices.DeleteFunc(daemons, func(name string) bool { return arg == "--no-"+name })
		case strings.HasPrefix(arg, "--system-id="):
		case command == "" && slices.Contains([]string{"start", "stop", "status"}, arg):
			command = arg
		default:
			return fmt.Errorf("unknown argument %q", arg)
		}
	}
	var failures error
	for _, name := range daemons {
		switch running := accepts(ovsSocket(name)); {
		case command == "start" && !running:
			failures = errors.Join(failures, startDaemon(ctx, name))
		case command == "stop" && running:
			failures = errors.Join(failures, stopDaemon(ctx, name))
		case running:
			fmt.Println(name, "is running")
		case command != "stop":
			failures = errors.Join(failures, errors.New(name+" is not running"))
		}
	}
	return failures
}

func startDaemon(ctx context.Context, name string) error {
	daemon := exec.Command(system.StandIn, OVSDaemonCommand, name)
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := daemon.Start(); err != nil {
		return err
	}
	return awaitDaemon(ctx, name, true)
}

func stopDaemon(ctx context.Context, name string) error {
	text, err := os.ReadFile(ovsRunDir + name + ".pid")
	pid, notNumber := strconv.Atoi(string(text))
	if err := errors.Join(err, notNumber); err != nil {
		return err
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	return awaitDaemon(ctx, name, false)
}

func awaitDaemon(ctx context.Context, name string, running bool) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return system.Retry(ctx, 20*time.Millisecond, func() error {
		if accepts(ovsSocket(name)) != running {
			return fmt.Errorf("%s is running: %t", name, !running)
		}
		return nil
	})
}

// VSwitchControl is ovs-vsctl. It keeps no settings, but needs the database.
func VSwitchControl(args []string) error {
	words := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch {
	case !accepts(ovsSocket(database)):
		return fmt.Errorf("unix:%s: database connection failed", ovsSocket(database))
	case len(words) == 1 && words[0] == "show", len(words) >= 4 && words[0] == "set":
		return nil
	}
	return fmt.Errorf("unknown command %q", strings.Join(words, " "))
}
