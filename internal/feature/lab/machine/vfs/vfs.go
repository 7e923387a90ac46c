// Package vfs is the in-memory file system of a simulated host. Every caller
// is root, so modes are kept and reported but deny nothing.
package vfs

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
)

const (
	maxSymlinks  = 40
	maxName      = 255
	initialSpace = 60 << 30
)

type inode struct {
	number   uint64
	mode     fs.FileMode
	uid, gid int
	links    int
	label    string
	modified time.Time
	data     []byte
	target   string
	children map[string]*inode
	device   any // what stands behind a socket or a named pipe
}

// disk is what all views of one host share.
type disk struct {
	mu      sync.Mutex
	bus     *event.Bus
	inodes  uint64
	free    int64
	pending []event.Change
}

// FS is a view of a host's files: the host's own or a container's, with a
// working directory, a umask and an actor to whom changes are credited.
type FS struct {
	disk   *disk
	root   place
	mounts map[string]place // by path in this view
	dir    string
	umask  fs.FileMode
	actor  event.Actor
}

// place is a resolved path. Its node is nil if only the parent exists.
type place struct {
	node     *inode
	parent   *inode
	path     string // in the view
	hostPath string // "" for a container's private files
	mount    string // the mount point that it lies under
	readOnly bool
}

// New returns an empty file system that reports its changes to bus.
func New(bus *event.Bus) *FS {
	d := &disk{bus: bus, free: initialSpace}
	root := d.newInode(fs.ModeDir|0o555, DefaultLabel("/"))
	return &FS{disk: d, root: place{node: root, path: "/", hostPath: "/"}, dir: "/", umask: 0o022}
}

func (d *disk) newInode(mode fs.FileMode, label string) *inode {
	d.inodes++
	n := &inode{number: d.inodes, mode: mode, label: label, modified: time.Now()}
	if mode.IsDir() {
		n.children = map[string]*inode{}
	}
	return n
}

// As returns the same view with changes credited to actor.
func (f *FS) As(actor event.Actor) *FS {
	view := *f
	view.actor = actor
	return &view
}

// In returns the same view with another working directory.
func (f *FS) In(dir string) *FS {
	view := *f
	view.dir = path.Clean(f.Abs(dir))
	return &view
}

// WithUmask returns the same view with another umask.
func (f *FS) WithUmask(umask fs.FileMode) *FS {
	view := *f
	view.umask = umask
	return &view
}

// Dir is the working directory.
func (f *FS) Dir() string { return f.dir }

// Umask holds the permission bits that new files do not get.
func (f *FS) Umask() fs.FileMode { return f.umask }

// Abs makes name absolute. It keeps "..", whose meaning depends on symlinks.
func (f *FS) Abs(name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	return strings.TrimSuffix(f.dir, "/") + "/" + name
}

// FreeSpace is the number of bytes that can still be written.
func (f *FS) FreeSpace() int64 {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	return f.disk.free
}

// SetFreeSpace makes writes fail once they need more than bytes.
func (f *FS) SetFreeSpace(bytes int64) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.disk.free = bytes
}

// do runs one operation under the lock, then reports its changes.
func (f *FS) do(op, name string, operation func() error) error {
	f.disk.mu.Lock()
	err := operation()
	changes := f.disk.pending
	f.disk.pending = nil
	f.disk.mu.Unlock()
	for _, change := range changes {
		f.disk.bus.Publish(change)
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

// with runs an operation on a file that must exist.
func (f *FS) with(op, name string, follow bool, operation func(place) error) error {
	return f.do(op, name, func() error {
		at, err := f.find(name, follow)
		if err != nil {
			return err
		}
		return operation(at)
	})
}

func (f *FS) changed(op string, at place) {
	if at.hostPath != "" && !strings.HasPrefix(at.hostPath, "/dev/") {
		f.disk.pending = append(f.disk.pending, event.Change{Kind: event.File, Op: op, Name: at.hostPath, By: f.actor})
	}
}

func (f *FS) find(name string, follow bool) (place, error) {
	at, err := f.resolve(name, follow)
	if err == nil && at.node == nil {
		err = syscall.ENOENT
	}
	return at, err
}

// resolve walks name inside the view. Only the last element may be missing.
func (f *FS) resolve(name string, follow bool) (place, error) {
	if name == "" {
		return place{}, syscall.ENOENT
	}
	wantDir := strings.HasSuffix(name, "/")
	trail, followed := append(make([]place, 0, 8), f.root), 0
	whole := f.Abs(name)
	for todo := strings.TrimLeft(whole, "/"); todo != ""; {
		here := trail[len(trail)-1]
		element, rest, _ := strings.Cut(todo, "/")
		walked := whole[:len(whole)-len(todo)+len(element)]
		todo = strings.TrimLeft(rest, "/")
		switch {
		case here.node == nil:
			return place{}, syscall.ENOENT
		case !here.node.mode.IsDir():
			return place{}, syscall.ENOTDIR
		case len(element) > maxName:
			return place{}, syscall.ENAMETOOLONG
		case element == ".":
			continue
		case element == "..":
			trail = trail[:max(1, len(trail)-1)]
			continue
		}
		// Mostly the name spells out the path, which then need not be built.
		if dir := strings.TrimSuffix(here.path, "/"); len(walked) != len(dir)+1+len(element) || !strings.HasPrefix(walked, dir) {
			walked = Join(here.path, element)
		}
		next := f.childAt(here, element, walked)
		if next.node == nil || next.node.mode&fs.ModeSymlink == 0 || (todo == "" && !follow && !wantDir) {
			trail = append(trail, next)
			continue
		}
		if followed++; followed > maxSymlinks {
			return place{}, syscall.ELOOP
		}
		if strings.HasPrefix(next.node.target, "/") {
			trail = trail[:1]
		}
		whole = "/" + strings.TrimPrefix(next.node.target, "/") + "/" + todo
		todo = strings.TrimLeft(whole, "/")
	}
	at := trail[len(trail)-1]
	if wantDir && at.node != nil && !at.node.mode.IsDir() {
		return place{}, syscall.ENOTDIR
	}
	return at, nil
}

func (f *FS) child(dir place, name string) place { return f.childAt(dir, name, Join(dir.path, name)) }

func (f *FS) childAt(dir place, name, joined string) place {
	at := place{node: dir.node.children[name], parent: dir.node, path: joined, mount: dir.mount, readOnly: dir.readOnly}
	if mounted, ok := f.mounts[at.path]; ok {
		return mounted
	}
	if dir.hostPath == dir.path {
		at.hostPath = at.path
	} else if dir.hostPath != "" {
		at.hostPath = Join(dir.hostPath, name)
	}
	return at
}

func elements(name string) []string {
	return slices.DeleteFunc(strings.Split(name, "/"), func(element string) bool { return element == "" })
}

// Reason words an error as the C library would: "No such file or directory".
func Reason(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		text := errno.Error()
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return err.Error()
}
