package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
)

// attach links a node into the directory that holds at.
func (f *FS) attach(at *place, n *inode) {
	n.links++
	at.node = n
	at.parent.children[path.Base(at.path)] = n
	at.parent.modified = time.Now()
	f.changed(event.Write, *at)
}

func (f *FS) detach(at place) {
	if at.node.links--; at.node.links == 0 {
		f.disk.free += int64(len(at.node.data))
	}
	delete(at.parent.children, path.Base(at.path))
	at.parent.modified = time.Now()
}

// vacancy resolves a name that is about to be created.
func (f *FS) vacancy(name string) (place, error) {
	at, err := f.resolve(name, false)
	switch {
	case err != nil:
		return at, err
	case at.node != nil:
		return at, syscall.EEXIST
	case at.readOnly:
		return at, syscall.EROFS
	}
	return at, nil
}

// create makes a file that takes its directory's label.
func (f *FS) create(op, name string, mode fs.FileMode, fill func(*inode)) error {
	return f.do(op, name, func() error {
		at, err := f.vacancy(name)
		if err != nil {
			return err
		}
		n := f.disk.newInode(mode, at.parent.label)
		fill(n)
		f.attach(&at, n)
		return nil
	})
}

// WriteFile replaces a file's content in place, or creates it with mode less the umask.
func (f *FS) WriteFile(name string, data []byte, mode fs.FileMode) error {
	return f.do("open", name, func() error {
		at, err := f.open(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
		if err != nil {
			return err
		}
		return f.writeAt(at, data, 0)
	})
}

// Mkdir creates a directory with mode less the umask.
func (f *FS) Mkdir(name string, mode fs.FileMode) error {
	return f.create("mkdir", name, fs.ModeDir|mode&^f.umask, func(*inode) {})
}

// MkdirAll creates a directory and its missing parents.
func (f *FS) MkdirAll(name string, mode fs.FileMode) error {
	if f.IsDir(name) {
		return nil
	}
	if parent, _ := path.Split(strings.TrimRight(name, "/")); parent != "" {
		if err := f.MkdirAll(parent, mode); err != nil {
			return err
		}
	}
	if err := f.Mkdir(name, mode); err != nil && !f.IsDir(name) {
		return err
	}
	return nil
}

// Symlink creates name as a link to target.
func (f *FS) Symlink(target, name string) error {
	if target == "" {
		return &fs.PathError{Op: "symlink", Path: name, Err: syscall.ENOENT}
	}
	return f.create("symlink", name, fs.ModeSymlink|0o777, func(n *inode) { n.target = target })
}

// HardLink gives an existing file a second name.
func (f *FS) HardLink(existing, name string) error {
	return f.with("link", existing, false, func(from place) error {
		to, err := f.vacancy(name)
		switch {
		case err != nil:
			return err
		case from.node.mode.IsDir():
			return syscall.EPERM
		case from.mount != to.mount:
			return syscall.EXDEV
		}
		f.attach(&to, from.node)
		return nil
	})
}

// Mknod creates a socket or named pipe with something standing behind it.
func (f *FS) Mknod(name string, mode fs.FileMode, device any) error {
	return f.create("mknod", name, mode, func(n *inode) { n.device = device })
}

// Device returns what Mknod put behind a file, or nil.
func (f *FS) Device(name string) (device any, err error) {
	err = f.with("open", name, true, func(at place) error {
		device = at.node.device
		return nil
	})
	return device, err
}

func removable(at place) error {
	switch {
	case at.parent == nil:
		return syscall.EBUSY // the root, or a mount point
	case at.readOnly:
		return syscall.EROFS
	}
	return nil
}

// Remove deletes a file or an empty directory.
func (f *FS) Remove(name string) error {
	return f.with("remove", name, false, func(at place) error {
		if err := removable(at); err != nil {
			return err
		}
		if len(at.node.children) > 0 {
			return syscall.ENOTEMPTY
		}
		f.detach(at)
		f.changed(event.Remove, at)
		return nil
	})
}

// RemoveAll deletes name and all below it. A missing name is no error.
func (f *FS) RemoveAll(name string) error {
	info, err := f.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.IsDir() {
		children, _ := f.ReadDir(name)
		for _, child := range children {
			if err := f.RemoveAll(Join(name, child.name)); err != nil {
				return err
			}
		}
	}
	return f.Remove(name)
}

// Rename moves a file atomically, with its owner and label, replacing any file at the new name.
func (f *FS) Rename(oldName, newName string) error {
	return f.with("rename", oldName, false, func(from place) error {
		to, err := f.resolve(newName, false)
		if err != nil || to.node == from.node {
			return err
		}
		if err := renamable(from, to); err != nil {
			return err
		}
		if to.node != nil {
			f.detach(to)
		}
		f.changed(event.Remove, from)
		f.attach(&to, from.node)
		f.detach(from)
		return nil
	})
}

func renamable(from, to place) error {
	switch {
	case from.parent == nil || to.parent == nil:
		return syscall.EBUSY
	case from.mount != to.mount:
		return syscall.EXDEV
	case from.readOnly:
		return syscall.EROFS
	case strings.HasPrefix(to.path, from.path+"/"):
		return syscall.EINVAL
	case to.node == nil:
		return nil
	case to.node.mode.IsDir() && !from.node.mode.IsDir():
		return syscall.EISDIR
	case !to.node.mode.IsDir() && from.node.mode.IsDir():
		return syscall.ENOTDIR
	case len(to.node.children) > 0:
		return syscall.ENOTEMPTY
	}
	return nil
}

func (f *FS) setAttribute(op, name string, follow bool, set func(*inode)) error {
	return f.with(op, name, follow, func(at place) error {
		if at.readOnly {
			return syscall.EROFS
		}
		set(at.node)
		f.changed(event.Attributes, at)
		return nil
	})
}

// Chmod sets a file's permissions.
func (f *FS) Chmod(name string, mode fs.FileMode) error {
	return f.setAttribute("chmod", name, true, func(n *inode) { n.mode = n.mode.Type() | mode&^fs.ModeType })
}

// Chown sets a file's owner and group; -1 keeps one.
func (f *FS) Chown(name string, uid, gid int) error { return f.chown(name, true, uid, gid) }

// Lchown is Chown for a symlink itself.
func (f *FS) Lchown(name string, uid, gid int) error { return f.chown(name, false, uid, gid) }

func (f *FS) chown(name string, follow bool, uid, gid int) error {
	return f.setAttribute("chown", name, follow, func(n *inode) {
		if uid >= 0 {
			n.uid = uid
		}
		if gid >= 0 {
			n.gid = gid
		}
	})
}

// SetLabel sets the SELinux context of a file, or of a symlink itself.
func (f *FS) SetLabel(name, label string) error {
	return f.setAttribute("setxattr", name, false, func(n *inode) { n.label = label })
}

// SetModTime sets a file's modification time.
func (f *FS) SetModTime(name string, modified time.Time) error {
	return f.setAttribute("utimes", name, true, func(n *inode) { n.modified = modified })
}
