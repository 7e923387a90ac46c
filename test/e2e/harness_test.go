//go:build e2e

// Package e2e runs the okdup binary against the real-parts lab. Run it with test/e2e/run.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/test/e2e/internal/system"
	"github.com/okdup/okdup/test/e2e/reallab"
)

// patience is the limit of any one wait. No test measures speed.
const patience = 5 * time.Minute

// cluster is a lab whose failures end a test.
type cluster struct {
	*reallab.Lab
	t     *testing.T
	admin *reallab.API
}

// start builds one of the inventories at 3.9, for the length of the test. With OKDUP_E2E_KEEP set to
// a folder, the lab of a test that fails stays up in there.
func start(t *testing.T, inventory string) *cluster {
	t.Helper()
	keep := os.Getenv("OKDUP_E2E_KEEP")
	dir, err := os.MkdirTemp(keep, inventory+"-")
	must(t, err)
	lab, err := reallab.Start(t.Context(), dir, readFile(t, filepath.Join("inventories", inventory+".ini")), keep != "")
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() && keep != "" {
			t.Log("the lab is still running in", dir)
			return
		} else if t.Failed() {
			t.Log(lab.Diagnose())
		}
		must(t, errors.Join(lab.Stop(), os.RemoveAll(dir)))
	})
	admin, err := lab.API()
	must(t, err)
	return &cluster{lab, t, admin}
}

// in is the same cluster for a subtest.
func (c *cluster) in(t *testing.T) *cluster { return &cluster{c.Lab, t, c.admin} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	must(t, err)
	return content
}

// finish runs a command to its end, and returns all that it printed and its status.
func (c *cluster) finish(command *exec.Cmd, also ...io.Writer) (string, int) {
	c.t.Helper()
	var output bytes.Buffer
	command.Stdout = io.MultiWriter(append(also, &output)...)
	command.Stderr = command.Stdout
	if err := command.Run(); command.ProcessState == nil {
		c.t.Fatal(err)
	}
	return output.String(), command.ProcessState.ExitCode()
}

func (c *cluster) succeed(command *exec.Cmd) string {
	c.t.Helper()
	output, code := c.finish(command)
	if code != 0 {
		c.t.Fatalf("exit status %d from %s\n%s", code, command.Args[len(command.Args)-1], output)
	}
	return strings.TrimSpace(output)
}

// okdup runs okdup on the operator's machine, shows its output, and wants it to succeed.
func (c *cluster) okdup(args ...string) string {
	c.t.Helper()
	output, code := c.finish(c.Command(c.t.Context(), append([]string{"okdup"}, args...)...), c.t.Output())
	if code != 0 {
		c.t.Fatalf("okdup %s: exit status %d", strings.Join(args, " "), code)
	}
	return output
}

// on runs a bash script as root on a host, wants it to succeed, and returns its trimmed output.
func (c *cluster) on(host, script string) string {
	c.t.Helper()
	return c.succeed(c.HostCommand(c.t.Context(), host, "bash", "-euo", "pipefail", "-c", script))
}

// locally is on for the operator's machine.
func (c *cluster) locally(script string) string {
	c.t.Helper()
	return c.succeed(c.Command(c.t.Context(), "bash", "-euo", "pipefail", "-c", script))
}

// expect compares what a script prints on a host.
func (c *cluster) expect(host, script, want string) {
	c.t.Helper()
	if got := c.on(host, script); got != want {
		c.t.Errorf("on %s, %s\ngot:  %q\nwant: %q", host, script, got, want)
	}
}

// eventually fails the test unless check comes to return nil.
func (c *cluster) eventually(check func(context.Context) error) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	must(c.t, system.Retry(ctx, 500*time.Millisecond, func() error { return check(ctx) }))
}

// settle waits until every master answers, every node is Ready, and every workload has all its pods.
func (c *cluster) settle() {
	c.t.Helper()
	c.eventually(c.Settle)
}

func (c *cluster) list(r *api.Resource, namespace string) []api.Object {
	c.t.Helper()
	objects, err := c.admin.List(c.t.Context(), r, namespace)
	must(c.t, err)
	return objects
}

func (c *cluster) create(manifests string) {
	c.t.Helper()
	objects, err := api.ParseObjects([]byte(manifests))
	must(c.t, err)
	for _, object := range objects {
		_, err := c.admin.Create(c.t.Context(), object)
		must(c.t, err)
	}
}

// snapshots lists the etcd snapshots that okdup has fetched, oldest first.
func (c *cluster) snapshots() []string {
	c.t.Helper()
	return strings.Fields(c.locally(`mkdir -p .okdup && find "$PWD/.okdup" -name '*.db' -printf '%T@ %p\n' | sort -n | cut -d' ' -f2`))
}
