package vfs

import (
	"io/fs"
	"path"
	"slices"
	"syscall"
)

// Entry is a file as a package or an image ships it.
type Entry struct {
	Path     string
	Mode     fs.FileMode // type and permissions
	Data     []byte
	Target   string // of a symlink
	UID, GID int
}

// File is an entry for a regular file.
func File(name string, mode fs.FileMode, text string) Entry {
	return Entry{Path: name, Mode: mode, Data: []byte(text)}
}

// Dir is an entry for a directory.
func Dir(name string, mode fs.FileMode) Entry { return Entry{Path: name, Mode: fs.ModeDir | mode} }

// Link is an entry for a symlink.
func Link(name, target string) Entry {
	return Entry{Path: name, Mode: fs.ModeSymlink | 0o777, Target: target}
}

// Put installs entries as rpm does: it creates missing parents, replaces each
// file atomically, ignores the umask and labels by policy.
func (f *FS) Put(entries ...Entry) error {
	for _, entry := range entries {
		name := path.Clean(f.Abs(entry.Path))
		if err := f.do("install", name, func() error { return f.put(name, entry) }); err != nil {
			return err
		}
	}
	return nil
}

func (f *FS) put(name string, entry Entry) error {
	if _, err := f.find(path.Dir(name), true); err != nil {
		if err := f.put(path.Dir(name), Dir("", 0o755)); err != nil {
			return err
		}
	}
	at, err := f.resolve(name, entry.Mode.IsDir())
	switch {
	case err != nil:
		return err
	case at.readOnly:
		return syscall.EROFS
	case at.node != nil && at.node.mode.IsDir():
		if !entry.Mode.IsDir() {
			return syscall.EISDIR
		}
		at.node.mode, at.node.uid, at.node.gid = entry.Mode, entry.UID, entry.GID
		return nil
	case at.parent == nil:
		return syscall.EBUSY
	case len(entry.Data) > 0 && int64(len(entry.Data)) > f.disk.free:
		return syscall.ENOSPC
	case at.node != nil:
		f.detach(at)
	}
	n := f.disk.newInode(entry.Mode, DefaultLabel(at.path))
	n.data, n.target, n.uid, n.gid = slices.Clone(entry.Data), entry.Target, entry.UID, entry.GID
	f.disk.free -= int64(len(n.data))
	f.attach(&at, n)
	return nil
}
