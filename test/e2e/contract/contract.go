// Package contract is one suite for both labs: the commands, SFTP operations and API calls that okdup
// relies on, made with okdup's own clients. Each expectation is what the real parts do, so a
// failure on the built-in lab is a fault of the simulator.
package contract

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
)

const (
	// Host is the one host of inventories/all-in-one.ini.
	Host = "one.lab.test"

	adminKubeconfig = "/etc/origin/master/admin.kubeconfig"
	patience        = 90 * time.Second
)

type suite struct {
	*testing.T
	conn *remote.Host
	api  *kube.Client
}

// Run tests a fresh lab of inventories/all-in-one.ini, and leaves it unfit for anything else.
func Run(t *testing.T, login remote.Pinned) {
	s := connect(t, login)
	s.each([]part{
		{"commands", suite.commands}, {"hold", suite.hold}, {"sftp", suite.sftp}, {"files", suite.files}, {"etcd", suite.etcd},
		{"reads", suite.reads}, {"writes", suite.writes}, {"certificates", suite.certificates}, {"openshift", suite.openShift},
	})
	s.each(inEveryRelease)
	// Those that stop or replace things come last.
	s.each([]part{{"docker", suite.docker}, {"units", suite.units}, {"master", suite.master}, {"packages", suite.packages}})
}

// RunAt310 tests the API and oc of the same cluster at 3.10.
func RunAt310(t *testing.T, login remote.Pinned) { connect(t, login).each(inEveryRelease) }

var inEveryRelease = []part{
	{"collections", suite.collections}, {"evictions", suite.evictions}, {"daemonsets", suite.daemonSets}, {"deletions", suite.deletions},
	{"add-ons", suite.addOnObjects}, {"oc-config", suite.ocConfig}, {"oc-sync", suite.ocSync}, {"oc-policy", suite.ocPolicy}, {"oc-rollout", suite.ocRollout},
}

func connect(t *testing.T, login remote.Pinned) suite {
	pool := remote.NewPool(remote.Options{})
	t.Cleanup(func() { pool.Close() })
	pool.AllowWrites()
	s := suite{T: t, conn: pool.Host(remote.Target{Name: Host, Pinned: &login})}
	s.api = s.clientOf(adminKubeconfig)
	return s
}

type part struct {
	name string
	test func(suite)
}

func (s suite) each(parts []part) {
	for _, p := range parts {
		s.Run(p.name, func(t *testing.T) { p.test(suite{t, s.conn, s.api}) })
	}
}

func (s suite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s suite) clientOf(kubeconfig string) *kube.Client {
	s.Helper()
	identity, err := kube.ParseKubeconfig(s.read(kubeconfig).Content)
	s.must(err)
	server := kube.NewServer(Host, "127.0.0.1:8443", s.conn.Dial, identity)
	s.Cleanup(server.Close)
	client := kube.NewClient(io.Discard, server)
	client.AllowWrites()
	return client
}

func (s suite) read(path string) host.File {
	s.Helper()
	files, err := host.ReadFiles(s.Context(), s.conn, []string{path})
	s.must(err)
	return files[path]
}

// run returns a command's standard output, trimmed, and its status.
func (s suite) run(command remote.Command) (string, int) {
	s.Helper()
	result, err := s.conn.Run(s.Context(), command)
	code := 0
	if exit, failed := errors.AsType[*remote.ExitError](err); failed {
		code = exit.Code
		s.Logf("%s: %s", command, strings.TrimSpace(exit.Stderr))
	} else {
		s.must(err)
	}
	return strings.TrimSpace(string(result.Stdout)), code
}

// exits wants a status of a command.
func (s suite) exits(want int, command remote.Command) {
	s.Helper()
	if output, code := s.run(command); code != want {
		s.Errorf("%s: exit status %d, want %d\n%s", command, code, want, output)
	}
}

// prints wants the standard output of a script. A script shows a status with "echo $?".
func (s suite) prints(script, want string) {
	s.Helper()
	if got, _ := s.run(host.Command("bash", "-c", script)); got != want {
		s.Errorf("%s\ngot:  %q\nwant: %q", script, got, want)
	}
}

func (s suite) eventually(check func(context.Context) error) {
	s.Helper()
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		err := check(s.Context())
		if err == nil {
			return
		} else if time.Now().After(deadline) {
			s.Fatal(err)
		}
		time.Sleep(pause)
	}
}
