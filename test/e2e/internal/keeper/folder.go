//go:build linux

// Package keeper is the first process of a lab's network, mount and PID namespaces. It installs the
// hosts, boots each again whenever it ends, and takes everything with it when it goes.
package keeper

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/okdup/okdup/test/e2e/internal/system"
)

// Folder is a lab's folder. The lab makes only the inventory and one subfolder in it.
type Folder string

// Inventory is the file that okdup is given.
func (f Folder) Inventory() string { return filepath.Join(string(f), "hosts") }

// State is a path in the lab's subfolder.
func (f Folder) State(elements ...string) string {
	return filepath.Join(append([]string{string(f), ".real-parts-lab"}, elements...)...)
}

// The names in the subfolder.
const (
	// LockFile is locked for as long as the keeper lives, and holds its PID.
	LockFile = "keeper"
	LogFile  = "keeper.log"
	// BlueprintFile describes the cluster.
	BlueprintFile = "blueprint.json"
	// BinDir holds the lab's own copy of okdup, standin and reallab.
	BinDir = "bin"
	// HomeDir is the operator's home, with an SSH key, known_hosts and .kube/config.
	HomeDir    = "home"
	cgroupFile = "cgroup"
)

func (f Folder) machine(name string, elements ...string) string {
	return f.State(append([]string{"machines", name}, elements...)...)
}

// Switch is a file that keeps a host from booting while it exists.
func (f Folder) Switch(host string) string { return f.machine(host, "off") }

// Blank is a file that has a host installed afresh, and bare, before it boots again.
func (f Folder) Blank(host string) string { return f.machine(host, "blank") }

// ErrNotRunning means that a folder has no keeper.
var ErrNotRunning = errors.New("no lab is running")

// PID is the keeper's, as the machine sees it.
func (f Folder) PID() (int, error) {
	lock, err := os.Open(f.State(LockFile))
	if err == nil {
		defer lock.Close()
	}
	if err != nil || syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		return 0, fmt.Errorf("%w in %s", ErrNotRunning, f)
	}
	return readPID(lock.Name())
}

// HostPID is that of a host's systemd, as the machine sees it.
func (f Folder) HostPID(host string) (int, error) {
	if _, err := f.PID(); err != nil {
		return 0, err
	}
	pid, err := readPID(f.machine(host, "pid"))
	if err != nil || !f.holds(pid) {
		return 0, fmt.Errorf("the lab has no running host named %s", host)
	}
	return pid, nil
}

// holds says whether a process is the lab's. The number of a host that has just ended may be anyone's.
func (f Folder) holds(pid int) bool {
	own, ownErr := os.ReadFile(f.State(cgroupFile))
	cgroups, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	return ownErr == nil && err == nil && strings.Contains(string(cgroups), "/"+filepath.Base(string(own))+"/")
}

func readPID(file string) (int, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(text))
}

// Clear removes what a lab that has ended made. Its mounts and network went with its namespaces.
func (f Folder) Clear() error {
	if !system.Exists(f.State()) {
		return nil
	}
	if cgroup, err := os.ReadFile(f.State(cgroupFile)); err == nil {
		if err := system.RemoveCgroup(string(cgroup)); err != nil {
			return err
		}
	}
	if err := os.Remove(f.Inventory()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.RemoveAll(f.State()); err != nil {
		return err
	}
	_ = os.Remove(string(f)) // it stays if it holds anything else
	return nil
}
