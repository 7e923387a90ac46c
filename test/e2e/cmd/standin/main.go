//go:build linux

// Standin is every program that the real-parts lab cannot have. A package or an image ships each
// as a file of one line, "#!/opt/lab/bin/standin VERSION", so its name and version follow from that file.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	simulated "github.com/okdup/okdup/internal/feature/lab/master"
	"github.com/okdup/okdup/internal/feature/lab/oc"
	"github.com/okdup/okdup/test/e2e/internal/docker"
	"github.com/okdup/okdup/test/e2e/internal/master"
	"github.com/okdup/okdup/test/e2e/internal/node"
	"github.com/okdup/okdup/test/e2e/internal/okd"
)

func main() {
	log.SetFlags(0)
	var name, version string
	var args []string
	switch {
	case len(os.Args) > 1 && (os.Args[1] == docker.InitCommand || os.Args[1] == node.OVSDaemonCommand):
		name, args = os.Args[1], os.Args[2:]
	case len(os.Args) > 2:
		version, name, args = os.Args[1], filepath.Base(os.Args[2]), os.Args[3:]
	default:
		log.Fatal("standin runs only on a lab's hosts, as the interpreter of their programs")
	}
	if okd.Present() && okd.Runs(name, args) {
		log.Fatal(okd.Become(version, name, args))
	}
	ctx := context.Background()
	// A command that a signal cuts short must not look as if it had finished.
	daemon := slices.Contains([]string{"openshift", "hyperkube", "dockerd", node.OVSDaemonCommand}, name)
	if daemon {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT)
		defer stop()
	}
	err := run(ctx, name, version, args)
	if invalid, is := errors.AsType[*simulated.InvalidError](err); is {
		log.Print(invalid)
		os.Exit(255)
	}
	if status, ok := errors.AsType[docker.Status](err); ok {
		os.Exit(int(status))
	}
	if err != nil && ctx.Err() == nil {
		log.Fatalf("%s: %v", name, err)
	}
}

func run(ctx context.Context, name, version string, args []string) error {
	switch name {
	case "openshift":
		return openshift(ctx, version, args)
	case "openshift-node-config":
		return node.PrintFlags(version, args)
	case "hyperkube":
		return node.Hyperkube(ctx, version, args)
	case "oc", "kubectl":
		os.Exit(oc.Run(ctx, oc.Process{
			Args: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv,
			Files: files{}, Dial: new(net.Dialer).DialContext, Release: blueprint.Release(version),
		}))
	case "docker":
		return docker.Command(args)
	case "dockerd":
		return docker.Daemon(ctx)
	case docker.InitCommand:
		return docker.Init()
	case "ovs-ctl":
		return node.OVSControl(ctx, args)
	case "ovs-vsctl":
		return node.VSwitchControl(args)
	case node.OVSDaemonCommand:
		return node.OVSDaemon(ctx, strings.Join(args, " "))
	}
	return errors.New("the lab has only this program's file")
}

func openshift(ctx context.Context, version string, args []string) error {
	command := func(words ...string) bool { return len(args) >= len(words) && slices.Equal(args[:len(words)], words) }
	switch release := blueprint.Release(version); {
	case command("version"):
		fmt.Printf("openshift %s\nkubernetes %s\netcd 3.2.16\n", apiserver.OpenShiftVersion(release), apiserver.KubernetesVersion(release))
		return nil
	case command("start", "master", "api"):
		return master.API(ctx, version, args[3:])
	case command("start", "master", "controllers"):
		return master.Controllers(ctx, version, args[3:])
	case command("start", "node"):
		return node.Start(ctx, version, args[2:])
	case command("start", "network"):
		return node.Network(ctx, version, args[2:])
	}
	return fmt.Errorf("unknown command %q", strings.Join(args, " "))
}

// files gives oc the real file system.
type files struct{}

func (files) ReadFile(name string) ([]byte, error) { return os.ReadFile(name) }

func (files) WriteFile(name string, data []byte, mode fs.FileMode) error {
	return os.WriteFile(name, data, mode)
}

func (files) ReadDir(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}
