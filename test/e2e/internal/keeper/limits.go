//go:build linux

package keeper

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/okdup/okdup/test/e2e/internal/system"
)

// A master has about 40 processes and 1 GiB. The keeper counts for itself, since many machines
// give cgroup2 no controllers.
const (
	maxProcesses = 500
	maxMemory    = 3 << 30
)

// procDir shows the lab's processes by the numbers that the keeper knows them by.
const procDir = "proc"

func (k *keeper) mountProc() error {
	return system.Mount("proc", k.State(procDir), syscall.MS_RDONLY, "")
}

// guard returns an error as soon as a host has more than its share of the machine.
func (k *keeper) guard(ctx context.Context) error {
	for system.Sleep(ctx, time.Second) {
		for number, h := range k.Hosts {
			if processes, memory := usage(k.hostCgroup(number), k.State(procDir)); processes > maxProcesses || memory > maxMemory {
				return fmt.Errorf("%s has %d processes with %d MiB, and may have %d with %d MiB", h.Name, processes, memory>>20, maxProcesses, maxMemory>>20)
			}
		}
	}
	return nil
}

// usage adds up the processes under a cgroup, and the memory that is theirs alone. Whatever cannot be read has ended.
func usage(cgroup, proc string) (processes, memory int) {
	_ = filepath.WalkDir(cgroup, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // the cgroup has gone
		}
		pids, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
		for pid := range strings.FieldsSeq(string(pids)) {
			var size, resident, shared int
			pages, _ := os.ReadFile(filepath.Join(proc, pid, "statm"))
			_, _ = fmt.Sscan(string(pages), &size, &resident, &shared)
			processes, memory = processes+1, memory+(resident-shared)*os.Getpagesize()
		}
		return nil
	})
	return processes, memory
}

// yieldMemory makes the kernel end the lab's processes before any other when memory runs out.
func yieldMemory() error { return os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) }
