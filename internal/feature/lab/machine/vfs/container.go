package vfs

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
)

// Mount shows a host's file or directory inside a container.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}

// Container returns a view made of private files and of mounts from f. As
// with a real bind mount, a mounted file that the host later replaces by
// rename keeps its old content in the view. A missing source becomes a directory.
func (f *FS) Container(files []Entry, mounts []Mount) (*FS, error) {
	view := &FS{disk: f.disk, mounts: map[string]place{}, dir: "/", umask: 0o022}
	f.disk.mu.Lock()
	view.root = place{node: f.disk.newInode(fs.ModeDir|0o755, DefaultLabel("/")), path: "/"}
	f.disk.mu.Unlock()
	if err := view.Put(files...); err != nil {
		return nil, err
	}
	mounts = slices.Clone(mounts)
	slices.SortStableFunc(mounts, func(a, b Mount) int { return cmp.Compare(len(elements(a.Target)), len(elements(b.Target))) })
	for _, mount := range mounts {
		if !f.Exists(mount.Source) {
			if err := f.MkdirAll(mount.Source, 0o755); err != nil {
				return nil, err
			}
		}
		err := f.with("mount", mount.Source, true, func(source place) error { return view.bind(source, mount) })
		if err != nil {
			return nil, err
		}
	}
	return view, nil
}

func (f *FS) bind(source place, mount Mount) error {
	name := path.Clean(f.Abs(mount.Target))
	if _, err := f.find(name, true); err != nil {
		if err := f.put(name, Entry{Mode: source.node.mode.Type() | 0o755}); err != nil {
			return err
		}
	}
	target, err := f.find(name, true)
	if err != nil {
		return err
	}
	f.mounts[target.path] = place{node: source.node, path: target.path, hostPath: source.hostPath, mount: target.path, readOnly: mount.ReadOnly}
	return nil
}

// WithPrivate returns a container's view with more files, which stay off the
// host even where they lie under a mount, as a pod's secret volumes do.
func (f *FS) WithPrivate(files []Entry) (*FS, error) {
	for _, entry := range files {
		dir := path.Dir(path.Clean(f.Abs(entry.Path)))
		if err := f.do("mount", dir, func() error { return f.shield(dir) }); err != nil {
			return nil, err
		}
	}
	return f, f.Put(files...)
}

// shield mounts an empty private directory on dir, if what is written there would reach the host.
func (f *FS) shield(dir string) error {
	at, err := f.find(dir, true)
	for above := dir; err != nil; at, err = f.find(above, true) {
		above = path.Dir(above)
	}
	if at.hostPath == "" {
		return nil
	}
	return f.bind(place{node: f.disk.newInode(fs.ModeDir|0o755, at.node.label)}, Mount{Target: dir})
}
