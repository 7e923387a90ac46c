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

	"github.com/okdup/okdup/internal/lab"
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
