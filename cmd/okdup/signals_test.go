//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/inventory"
)

// In each case the output's reader ends too, as tee or a terminal would.
func TestSignals(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		prefix []string
		signal syscall.Signal
		// want is the exit code of a plan afterwards.
		want int
	}{
		"Ctrl-C":               {nil, syscall.SIGINT, exitPending},
		"a hangup":             {nil, syscall.SIGHUP, exitPending},
		"a hangup under nohup": {[]string{"nohup"}, syscall.SIGHUP, exitDone},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "a hangup" && signal.Ignored(test.signal) {
				t.Skip("the tests were started under nohup, which okdup would inherit")
			}
			t.Parallel()
			dir := t.TempDir()
			hosts, err := filepath.Abs("testdata/clusters/one-master.ini")
			must(t, err)
			inv, err := inventory.Load(inventory.Options{Paths: []string{hosts}})
			must(t, err)
			depth.NeedsLab(t)
			running, err := lab.Start(t.Context(), inv, dir)
			must(t, err)
			defer running.Close()
			args := append(test.prefix, "okdup", "apply", "--yes", "-i", hosts, "--lab", dir)
			apply := exec.CommandContext(t.Context(), args[0], args[1:]...)
			reader, writer, err := os.Pipe()
			must(t, err)
			apply.Dir, apply.Stdout, apply.Stderr = t.TempDir(), writer, writer
			must(t, apply.Start())
			must(t, writer.Close())
			for lines := bufio.NewScanner(reader); lines.Scan() && !strings.Contains(lines.Text(), "[2/"); {
				t.Log(lines.Text())
			}
			must(t, reader.Close())
			must(t, apply.Process.Signal(test.signal))
			if err := apply.Wait(); !apply.ProcessState.Exited() {
				t.Errorf("apply did not end by itself: %v", err)
			}
			if code, output := okdup(t, "plan", "-i", hosts, "--lab", dir, "--out", filepath.Join(dir, "plan.json"), "--detailed-exitcode"); code != test.want {
				t.Errorf("plan ended with %d, want %d:\n%s", code, test.want, output)
			}
		})
	}
}

// A lost terminal shows nothing, so the log has to say what is down too.
func TestTheLastWordsAfterAHangup(t *testing.T) {
	if testing.Short() || signal.Ignored(syscall.SIGHUP) {
		t.Skip("it takes half an upgrade, and okdup would inherit nohup")
	}
	t.Parallel()
	dir := t.TempDir()
	hosts, err := filepath.Abs("testdata/clusters/small.ini")
	must(t, err)
	inv, err := inventory.Load(inventory.Options{Paths: []string{hosts}})
	must(t, err)
	running, err := lab.Start(t.Context(), inv, dir, "etcd-pod-fails")
	must(t, err)
	defer running.Close()

	apply := exec.CommandContext(t.Context(), "okdup", "apply", "--yes", "-i", hosts, "--lab", dir)
	apply.Dir = t.TempDir()
	var said strings.Builder
	apply.Stderr = &said
	must(t, apply.Start())
	go func() {
		running.Exec("m1.test", "until [[ -e /etc/origin/node/pods/etcd.yaml ]]; do sleep 10; done")
		_ = apply.Process.Signal(syscall.SIGHUP) // a run that has ended already fails the test below
	}()
	if err := apply.Wait(); apply.ProcessState.ExitCode() != exitFailed {
		t.Errorf("apply ended with %v", err)
	}
	for _, want := range []string{"\nDOWN: etcd, on every member: m1.test\n", "m1.test\n\nInterrupted.", "\nTo go on from here: okdup apply", "okdup rollback"} {
		if !strings.Contains(said.String(), want) {
			t.Errorf("no %q in:\n%s", want, &said)
		}
	}
	logs, err := filepath.Glob(filepath.Join(apply.Dir, ".okdup", "logs", "*"))
	if err != nil || len(logs) != 1 {
		t.Fatalf("the logs are %v: %v", logs, err)
	}
	logged, err := os.ReadFile(logs[0])
	must(t, err)
	if want := "DOWN: etcd, on every member: m1.test\n"; !strings.Contains(string(logged), want) {
		t.Errorf("the log lacks %q", want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
