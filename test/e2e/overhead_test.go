//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/feature/lab/balancer"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/test/e2e/reallab"
)

const noOps, writes = 20, 10

// BenchmarkOverhead gives okdup and Ansible the same work on ten hosts. Each run logs in anew, and writes new files.
func BenchmarkOverhead(b *testing.B) {
	o := startOverhead(b)
	var batched, unbatched, ansible []float64
	for b.Loop() {
		// okdup runs on both sides of Ansible's run, so that both meet the same load.
		for i := range 4 {
			if i == 2 {
				ansible = append(ansible, o.measure(o.ansible))
			}
			batched = append(batched, o.measure(o.okdup(inOneBatch)))
			unbatched = append(unbatched, o.measure(o.okdup(oneByOne)))
		}
	}
	mean := func(values []float64) (sum float64) {
		for _, v := range values {
			sum += v
		}
		return sum / float64(len(values))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(mean(ansible), "ansible-s")
	b.ReportMetric(mean(batched), "okdup-s")
	b.ReportMetric(mean(unbatched), "unbatched-s")
	b.ReportMetric(mean(ansible)/mean(batched), "times-faster")
	b.ReportMetric(mean(ansible)/mean(unbatched), "unbatched-times-faster")
	loads, err := os.ReadFile("/proc/loadavg")
	o.check(err)
	var load float64
	_, err = fmt.Sscan(string(loads), &load)
	o.check(err)
	b.ReportMetric(load, "load")
}

type overhead struct {
	*testing.B
	lab     *reallab.Lab
	targets []remote.Target
	runs    int
}

func (o *overhead) check(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func startOverhead(b *testing.B) *overhead {
	o := &overhead{B: b}
	inventory, err := os.ReadFile("inventories/ten-hosts.ini")
	o.check(err)
	dir, err := os.MkdirTemp("", "ten-hosts-")
	o.check(err)
	o.lab, err = reallab.Start(b.Context(), dir, inventory, false)
	o.check(err)
	b.Cleanup(func() { o.check(errors.Join(o.lab.Stop(), os.RemoveAll(dir))) })
	key, err := os.ReadFile(filepath.Join(o.lab.Home(), ".ssh/id_ed25519"))
	o.check(err)
	for _, h := range o.lab.Cluster.Hosts {
		door, err := net.Listen("tcp", "127.0.0.1:0")
		o.check(err)
		go balancer.Serve(b.Context(), door, o.lab.Dial, []string{h.Name + ":22"})
		hostKey := o.on(h.Name, "cat /etc/ssh/ssh_host_ed25519_key.pub")
		o.targets = append(o.targets, remote.Target{Name: h.Name, Pinned: &remote.Pinned{Address: door.Addr().String(), HostKey: hostKey, PrivateKey: key}})
	}
	return o
}

func (o *overhead) on(name, script string) string {
	output, err := o.lab.HostCommand(o.Context(), name, "bash", "-euc", script).CombinedOutput()
	if err != nil {
		o.Fatalf("%s on %s: %v\n%s", script, name, err, output)
	}
	return string(output)
}

// written is about as long as a node's configuration.
var written = []byte(strings.Repeat("one line of a node configuration\n", 64))

// measure returns the seconds that work takes to write the files, and then looks at them on each host.
func (o *overhead) measure(work func(files []string) error) float64 {
	o.runs++
	var files []string
	for i := range writes {
		files = append(files, fmt.Sprintf("/etc/origin/overhead-%d-%d", o.runs, i))
	}
	began := time.Now()
	o.check(work(files))
	took := time.Since(began)
	for _, target := range o.targets {
		if o.on(target.Name, "cat "+strings.Join(files, " ")) != strings.Repeat(string(written), writes) {
			o.Fatalf("%s has other content in %s", target.Name, files)
		}
	}
	return took.Seconds()
}

type hostWork func(ctx context.Context, w host.Workspace, files []string) error

func (o *overhead) okdup(work hostWork) func([]string) error {
	return func(files []string) error {
		pool := remote.NewPool(remote.Options{})
		defer pool.Close()
		pool.AllowWrites()
		var hosts errgroup.Group
		for _, target := range o.targets {
			hosts.Go(func() error {
				return work(o.Context(), host.NewWorkspace(pool.Host(target), fmt.Sprint("overhead-", o.runs)), files)
			})
		}
		return hosts.Wait()
	}
}

func commandsBeforeWrites(w host.Workspace) []remote.Command {
	return append(slices.Repeat([]remote.Command{host.Command("/bin/true")}, noOps), w.Creating())
}

// inOneBatch is how a step's commands and writes reach a host.
func inOneBatch(ctx context.Context, w host.Workspace, files []string) error {
	var replacements []host.Replacement
	for _, file := range files {
		replacements = append(replacements, host.Replacement{Path: file, Content: written, Mode: 0o644})
	}
	writing, err := w.Writing(replacements...)
	if err == nil {
		_, err = w.Conn.RunAll(ctx, append(commandsBeforeWrites(w), writing...)...)
	}
	return err
}

func oneByOne(ctx context.Context, w host.Workspace, files []string) error {
	for _, command := range commandsBeforeWrites(w) {
		if _, err := w.Conn.Run(ctx, command); err != nil {
			return err
		}
	}
	for _, file := range files {
		if err := w.Write(ctx, file, host.File{}, written, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// ansible has pipelining, its default of shared connections, a fork for each host, and no facts to gather.
func (o *overhead) ansible(files []string) error {
	play := "- hosts: nodes\n  gather_facts: false\n  tasks:\n" + strings.Repeat("  - command: /bin/true\n", noOps)
	for _, file := range files {
		play += fmt.Sprintf("  - copy: {dest: %s, content: %q, mode: '0644'}\n", file, written)
	}
	if err := os.WriteFile(filepath.Join(o.lab.Dir, "overhead.yml"), []byte(play), 0o600); err != nil {
		return err
	}
	output, err := o.lab.Command(o.Context(), "LC_ALL=C.UTF-8", "ANSIBLE_PIPELINING=true", "ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3",
		fmt.Sprintf("ANSIBLE_SSH_CONTROL_PATH_DIR=%s/ssh-%d", o.lab.Dir, o.runs),
		"/usr/bin/ansible-playbook", "-i", "hosts", "--forks", fmt.Sprint(len(o.targets)), "overhead.yml").CombinedOutput()
	if err != nil {
		return fmt.Errorf("ansible-playbook: %w\n%s", err, output)
	}
	return nil
}
