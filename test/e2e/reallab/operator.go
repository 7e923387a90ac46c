//go:build linux

package reallab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/okdup/okdup/internal/feature/lab/pki"
	"github.com/okdup/okdup/test/e2e/internal/keeper"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// Home is the operator's home folder. Its .ssh has a key that root accepts on every host, and the hosts' keys.
func (l *Lab) Home() string { return l.folder.State(keeper.HomeDir) }

// Command prepares a command on the operator's machine, in Dir, with okdup on its PATH and no
// terminal. Its Process is the program itself, so a signal goes straight to that.
func (l *Lab) Command(ctx context.Context, args ...string) *exec.Cmd {
	pid, err := l.folder.PID()
	command := exec.CommandContext(ctx, "nsenter", append([]string{"--target", strconv.Itoa(pid), "--net", "--mount", "env", "--chdir", l.Dir}, args...)...)
	command.Env = []string{"PATH=" + l.folder.State(keeper.BinDir) + ":" + system.Path[len("PATH="):], "HOME=" + l.Home(), "USER=root"}
	command.SysProcAttr = &unix.SysProcAttr{Setsid: true}
	command.Err, command.WaitDelay = errors.Join(err, command.Err), 5*time.Second
	return command
}

// Dial connects from the operator's machine to an address or a host's name.
func (l *Lab) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	name, port, splitErr := net.SplitHostPort(address)
	pid, err := l.folder.PID()
	if err := errors.Join(splitErr, err); err != nil {
		return nil, err
	}
	ip := l.lookUp(name)
	if ip == "" {
		return nil, fmt.Errorf("the lab has no host %s", name)
	}
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	var conn net.Conn
	done := make(chan struct{})
	go func() {
		defer close(done)
		// The thread is never unlocked, so it ends with this goroutine and serves nothing else.
		runtime.LockOSThread()
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err == nil {
			conn, err = new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(ip, port))
		}
	}()
	<-done
	return conn, err
}

func (l *Lab) lookUp(name string) string {
	for _, h := range l.Cluster.Hosts {
		if name == h.IP || slices.Contains(h.Names(), name) {
			return h.IP
		}
	}
	if name == l.Cluster.APIHost || name == l.Cluster.PublicHost {
		return append(l.Cluster.Balancers(), l.Cluster.Masters()...)[0].IP
	}
	return ""
}

// API is a client of the cluster's administrator.
type API = kubeapi.Client

// API reaches the API as the nodes do, through the load balancer if there is one.
func (l *Lab) API() (*API, error) {
	content, err := os.ReadFile(l.folder.State(keeper.HomeDir, ".kube/config"))
	if err != nil {
		return nil, err
	}
	config, err := pki.ParseKubeconfig(content)
	if err != nil {
		return nil, err
	}
	return kubeapi.New(config, l.Dial)
}

// Settle waits until every master answers, every node is Ready, and every workload has all its pods.
func (l *Lab) Settle(ctx context.Context) error {
	admin, err := l.API()
	if err != nil {
		return err
	}
	return system.Retry(ctx, 500*time.Millisecond, func() error { return keeper.Settled(ctx, admin, l.Cluster) })
}
