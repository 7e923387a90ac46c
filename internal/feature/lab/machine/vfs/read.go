package vfs

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Info describes a file. It is an fs.FileInfo.
type Info struct {
	UID, GID int
	Label    string // the SELinux context
	Target   string // of a symlink
	Inode    uint64
	Links    int

	name     string
	size     int64
	mode     fs.FileMode
	modified time.Time
}

// Name is the last element of the path.
func (i *Info) Name() string { return i.name }

// Size is the length in bytes.
func (i *Info) Size() int64 { return i.size }

// Mode holds the type and permissions.
func (i *Info) Mode() fs.FileMode { return i.mode }

// ModTime is when the content last changed.
func (i *Info) ModTime() time.Time { return i.modified }

// IsDir reports whether the file is a directory.
func (i *Info) IsDir() bool { return i.mode.IsDir() }

// IsLink reports whether the file is a symlink.
func (i *Info) IsLink() bool { return i.mode&fs.ModeSymlink != 0 }

// Sys returns nil: there is no underlying system.
func (i *Info) Sys() any { return nil }

func (n *inode) info(name string) *Info {
	size := int64(len(n.data) + len(n.target))
	if n.mode.IsDir() {
		size = 4096
	}
	return &Info{UID: n.uid, GID: n.gid, Label: n.label, Target: n.target, Inode: n.number, Links: max(n.links, 1),
		name: name, size: size, mode: n.mode, modified: n.modified}
}

// Stat describes a file, following symlinks.
func (f *FS) Stat(name string) (*Info, error) { return f.Describe(name, true) }

// Lstat describes a file or the symlink itself.
func (f *FS) Lstat(name string) (*Info, error) { return f.Describe(name, false) }

// Describe is Stat if follow is set, else Lstat.
func (f *FS) Describe(name string, follow bool) (info *Info, err error) {
	err = f.with("stat", name, follow, func(at place) error {
		info = at.node.info(path.Base(name))
		return nil
	})
	return info, err
}

// Exists reports whether name leads to a file.
func (f *FS) Exists(name string) bool {
	_, err := f.Stat(name)
	return err == nil
}

// IsDir reports whether name leads to a directory.
func (f *FS) IsDir(name string) bool {
	info, err := f.Stat(name)
	return err == nil && info.IsDir()
}

// ReadFile returns a copy of a file's content.
func (f *FS) ReadFile(name string) (data []byte, err error) {
	err = f.with("open", name, true, func(at place) error {
		if at.node.mode.IsDir() {
			return syscall.EISDIR
		}
		data = slices.Clone(at.node.data)
		return nil
	})
	return data, err
}

// ReadDir lists a directory in name order.
func (f *FS) ReadDir(name string) (infos []*Info, err error) {
	err = f.with("open", name, true, func(at place) error {
		if !at.node.mode.IsDir() {
			return syscall.ENOTDIR
		}
		for _, child := range slices.Sorted(maps.Keys(at.node.children)) {
			infos = append(infos, f.child(at, child).node.info(child))
		}
		return nil
	})
	return infos, err
}

// Readlink returns a symlink's target.
func (f *FS) Readlink(name string) (target string, err error) {
	err = f.with("readlink", name, false, func(at place) error {
		if target = at.node.target; target == "" {
			return syscall.EINVAL
		}
		return nil
	})
	return target, err
}

// RealPath resolves every symlink in name. The last element need not exist.
func (f *FS) RealPath(name string) (resolved string, err error) {
	err = f.do("realpath", name, func() error {
		at, err := f.resolve(name, true)
		resolved = at.path
		return err
	})
	return resolved, err
}

// Walk visits root and all below it, parents first, without following
// symlinks. visit may return fs.SkipDir to leave out a directory's content.
func (f *FS) Walk(root string, visit func(name string, info *Info) error) error {
	info, err := f.Lstat(root)
	if err != nil {
		return err
	}
	return f.walk(root, info, visit)
}

func (f *FS) walk(name string, info *Info, visit func(string, *Info) error) error {
	if err := visit(name, info); errors.Is(err, fs.SkipDir) {
		return nil
	} else if err != nil || !info.IsDir() {
		return err
	}
	children, _ := f.ReadDir(name) // a directory removed meanwhile has none
	for _, child := range children {
		if err := f.walk(Join(name, child.name), child, visit); err != nil {
			return err
		}
	}
	return nil
}

// Join appends an element to a path and keeps the path's spelling, "./" included.
func Join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// Glob returns the paths that match a pattern.
func (f *FS) Glob(pattern string) []string {
	dir, wanted := path.Split(pattern)
	var matches []string
	if strings.ContainsAny(dir, "*?[") {
		for _, parent := range f.Glob(strings.TrimRight(dir, "/")) {
			matches = append(matches, f.globIn(parent+"/", wanted)...)
		}
		return matches
	}
	return f.globIn(dir, wanted)
}

func (f *FS) globIn(dir, wanted string) (matches []string) {
	children, _ := f.ReadDir(f.Abs(dir))
	for _, child := range children {
		if ok, _ := path.Match(wanted, child.name); ok {
			matches = append(matches, dir+child.name)
		}
	}
	return matches
}

var specialBits = map[fs.FileMode]uint32{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000}

// Octal returns a mode's permissions as chmod numbers them.
func Octal(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for flag, bit := range specialBits {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return bits
}

// FromOctal is the inverse of Octal.
func FromOctal(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	for flag, bit := range specialBits {
		if bits&bit != 0 {
			mode |= flag
		}
	}
	return mode
}
