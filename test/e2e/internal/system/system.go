//go:build linux

// Package system holds what the lab and its stand-ins need from Linux.
package system

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// Where every host and container finds the lab's programs. No package owns these.
const (
	LabDir = "/opt/lab"
	// StandIn is the interpreter of each stood-in program, whose file holds only its version.
	StandIn = LabDir + "/bin/standin"
	// RealDir holds etcd and Kubernetes.
	RealDir = LabDir + "/real"
	// ImageDir is the base layer of every container. Only hosts have it.
	ImageDir = LabDir + "/image"
)

// Path is the PATH of containers, and of commands that tests run on a host.
const Path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Put writes entries under root as a package would: with their parents, and each file by a rename.
func Put(root string, entries ...vfs.Entry) error {
	for _, entry := range entries {
		name := filepath.Join(root, entry.Path)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		var err error
		staged := filepath.Join(filepath.Dir(name), "."+filepath.Base(name)+".new")
		switch {
		case entry.Mode.IsDir():
			err = errors.Join(os.MkdirAll(name, 0o700), os.Chmod(name, entry.Mode))
		case entry.Target != "":
			_ = os.Remove(staged) // left only by a crash
			err = errors.Join(os.Symlink(entry.Target, staged), os.Rename(staged, name))
		default:
			err = errors.Join(os.WriteFile(staged, entry.Data, 0o600), os.Chmod(staged, entry.Mode), os.Rename(staged, name))
		}
		if err = errors.Join(err, os.Lchown(name, entry.UID, entry.GID)); err != nil {
			return err
		}
	}
	return nil
}

// Exists says whether a path leads to something.
func Exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// Mount mounts a file system, on a folder that it makes if need be.
func Mount(kind, target string, flags uintptr, options string) error {
	err := os.MkdirAll(target, 0o755)
	if err == nil {
		err = unix.Mount(kind, target, kind, flags, options)
	}
	return wrap("mounting "+kind+" on "+target, err)
}

// Bind shows source, and what is mounted under it, at target, which it makes if need be.
func Bind(source, target string) error {
	info, err := os.Stat(source)
	switch {
	case err != nil, Exists(target):
	case info.IsDir():
		err = os.MkdirAll(target, 0o755)
	default:
		err = errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644))
	}
	if err == nil {
		err = unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
	}
	return wrap("binding "+source+" to "+target, err)
}

// ReadOnly protects one mount point.
func ReadOnly(target string) error {
	return wrap("protecting "+target, unix.Mount("", target, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""))
}

// BindReadOnly is Bind and ReadOnly.
func BindReadOnly(source, target string) error {
	if err := Bind(source, target); err != nil {
		return err
	}
	return ReadOnly(target)
}

// MountProc mounts a /proc through which the kernel's settings cannot be changed.
func MountProc(target string) error {
	err := Mount("proc", target, 0, "")
	for _, name := range []string{"sys", "sysrq-trigger", "irq", "bus"} {
		if name = filepath.Join(target, name); err == nil && Exists(name) {
			err = BindReadOnly(name, name)
		}
	}
	return err
}

// KeepMountsPrivate stops a new mount namespace from passing mounts to the one that it was copied from.
func KeepMountsPrivate() error {
	return wrap("making mounts private", unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
}

// OldRoot is where Pivot leaves the former root, until DropOldRoot.
const OldRoot = "/.old"

// Pivot makes a mount point the root.
func Pivot(root string) error {
	err := os.MkdirAll(root+OldRoot, 0o700)
	if err == nil {
		err = unix.PivotRoot(root, root+OldRoot)
	}
	return wrap("entering "+root, errors.Join(err, os.Chdir("/")))
}

// DropOldRoot leaves no way back from Pivot.
func DropOldRoot() error {
	if err := unix.Unmount(OldRoot, unix.MNT_DETACH); err != nil {
		return wrap("leaving the old root", err)
	}
	return os.Remove(OldRoot)
}

func wrap(what string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// NotifyReady tells systemd, if it listens, that a service has started.
func NotifyReady() {
	if conn, err := net.Dial("unixgram", os.Getenv("NOTIFY_SOCKET")); err == nil {
		defer conn.Close()
		fmt.Fprint(conn, "READY=1")
	}
}

// Sleep returns false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Retry calls try until it succeeds. If ctx ends first, the error includes the last failure.
func Retry(ctx context.Context, pause time.Duration, try func() error) error {
	var last error
	for {
		err := try()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if !Sleep(ctx, pause) {
			return fmt.Errorf("%w: %w", context.Cause(ctx), last)
		}
	}
}

var lastSaid sync.Map

// Failed logs err, if there is one, unless that is what it last logged about the same thing.
func Failed(what string, err error) bool {
	if err == nil {
		lastSaid.Delete(what)
	} else if before, _ := lastSaid.Swap(what, err.Error()); before != err.Error() {
		log.Printf("%s: %v", what, err)
	}
	return err != nil
}
