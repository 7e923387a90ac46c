//go:build linux

// Package reallab starts and drives real-parts labs. docs/development.md says what is real in one.
// It needs root, and the environment that test/e2e/run sets.
package reallab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/test/e2e/internal/keeper"
	"github.com/okdup/okdup/test/e2e/internal/okd"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// The variables that test/e2e/run sets.
const (
	// PartsVariable names the folder that test/e2e/install made.
	PartsVariable = "OKDUP_E2E_PARTS"
	// BinVariable names a folder with okdup, standin and reallab.
	BinVariable = "OKDUP_E2E_BIN"
)

// Lab is a running cluster.
type Lab struct {
	// Dir holds the inventory, as "hosts". The operator's commands run there.
	Dir string
	// Cluster lists the hosts, with their roles and addresses.
	Cluster *blueprint.Cluster

	folder keeper.Folder
	// lifeline ends the lab when it is closed, as it is when this process dies.
	lifeline io.Closer
}

// Start builds an inventory's cluster at 3.9 in dir, and returns once all its pods are ready. The
// lab ends at Stop, or with this process; a detached one only at Stop.
func Start(ctx context.Context, dir string, inventory []byte, detached bool) (*Lab, error) {
	if programs := os.Getenv(okd.Variable); programs != "" {
		if err := okd.Check(programs); err != nil {
			return nil, err
		}
	}
	folder, err := claim(dir, inventory)
	if err != nil {
		return nil, err
	}
	l := &Lab{Dir: string(folder), folder: folder}
	if err = l.launch(ctx, detached); err == nil {
		err = l.readBlueprint()
	}
	if err != nil {
		return nil, errors.Join(err, l.Stop())
	}
	return l, nil
}

func claim(dir string, inventory []byte) (keeper.Folder, error) {
	dir, err := filepath.Abs(dir)
	folder, bin := keeper.Folder(dir), os.Getenv(BinVariable)
	switch {
	case err != nil:
		return "", err
	case os.Geteuid() != 0 || bin == "" || os.Getenv(PartsVariable) == "":
		return "", errors.New("a real-parts lab is started by root, through test/e2e/run")
	case strings.ContainsAny(dir, ",:\\\n"):
		return "", fmt.Errorf("%q cannot hold a lab: overlayfs takes no comma, colon or backslash in a path", dir)
	case system.Exists(folder.State()):
		return "", fmt.Errorf("%s has a lab already; end it with: test/e2e/run down %[1]s", dir)
	case system.Exists(folder.Inventory()):
		return "", fmt.Errorf("%s exists, and the lab would replace it; choose another folder", folder.Inventory())
	}
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.Mkdir(folder.State(), 0o700)); err != nil {
		return "", err
	}
	if err := errors.Join(os.WriteFile(folder.Inventory(), inventory, 0o644), os.CopyFS(folder.State(keeper.BinDir), os.DirFS(bin))); err != nil {
		return "", errors.Join(err, folder.Clear())
	}
	return folder, nil
}

// KeepCommand is the argument that makes the reallab program a keeper. It reports on descriptor 3,
// holds the lock on descriptor 4, and ends with its standard input unless that has said Detach.
const (
	KeepCommand = "keep"
	Ready       = "ready"
	Detach      = "detach"
)

func (l *Lab) launch(ctx context.Context, detached bool) error {
	report, reporter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()
	log, logErr := os.Create(l.folder.State(keeper.LogFile))
	lock, lockErr := os.Create(l.folder.State(keeper.LockFile))
	if err = errors.Join(logErr, lockErr); err == nil {
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
	}
	command := exec.Command(l.folder.State(keeper.BinDir, "reallab"), KeepCommand, l.Dir, os.Getenv(PartsVariable), os.Getenv(okd.Variable))
	command.Dir, command.Env = "/", []string{system.Path}
	command.Stdout, command.Stderr, command.ExtraFiles = log, log, []*os.File{reporter, lock}
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID}
	lifeline, pipeErr := command.StdinPipe()
	if err = errors.Join(err, pipeErr); err == nil {
		err = command.Start()
	}
	if err == nil {
		l.lifeline = lifeline
		go command.Wait() //nolint:errcheck // the report and the log say why it ended
		_, err = lock.WriteString(strconv.Itoa(command.Process.Pid))
	}
	if err := errors.Join(err, log.Close(), lock.Close(), reporter.Close()); err != nil {
		return err
	}

	defer context.AfterFunc(ctx, func() { report.Close() })()
	switch outcome, _ := io.ReadAll(report); { // it fails only when ctx ends
	case ctx.Err() != nil:
		return ctx.Err()
	case string(outcome) != Ready:
		said, _ := os.ReadFile(log.Name()) // there may be nothing
		if l.readBlueprint() == nil {
			said = append(said, l.Diagnose()...)
		}
		return fmt.Errorf("the lab did not start: %s\n%s", outcome, said)
	case detached:
		_, err = io.WriteString(lifeline, Detach)
	}
	return err
}

// Open finds the lab that runs in dir.
func Open(dir string) (*Lab, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	l := &Lab{Dir: dir, folder: keeper.Folder(dir)}
	if _, err := l.folder.PID(); err != nil {
		return nil, err
	}
	return l, l.readBlueprint()
}

func (l *Lab) readBlueprint() error {
	text, err := os.ReadFile(l.folder.State(keeper.BlueprintFile))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, &l.Cluster)
}

// Stop ends the lab and removes all that it made.
func (l *Lab) Stop() error {
	if l.lifeline != nil {
		defer l.lifeline.Close()
	}
	return Stop(l.Dir)
}

// Stop ends the lab in dir, if one runs there, and removes all that it made.
func Stop(dir string) error {
	folder := keeper.Folder(dir)
	if pid, err := folder.PID(); err == nil {
		// The kernel then kills everything in the keeper's namespace.
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return system.Retry(ctx, 50*time.Millisecond, func() error {
		if _, err := folder.PID(); !errors.Is(err, keeper.ErrNotRunning) {
			return errors.New("the lab's keeper has not ended")
		}
		return folder.Clear()
	})
}
