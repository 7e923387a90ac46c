//go:build linux

package node

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	simulated "github.com/okdup/okdup/internal/feature/lab/kubelet"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

func (w *worker) podDir() string {
	return filepath.Join(w.flags.Get("root-dir", "/var/lib/kubelet"), "pods", w.uid)
}

func (w *worker) mounts(ctx context.Context, container simulated.ContainerSpec) (mounts []vfs.Mount, err error) {
	for _, mount := range container.VolumeMounts {
		i := slices.IndexFunc(w.spec.Volumes, func(v simulated.Volume) bool { return v.Name == mount.Name })
		if i < 0 {
			return nil, fmt.Errorf("cannot find volume %q to mount into container %q", mount.Name, container.Name)
		}
		source, err := w.setUp(ctx, w.spec.Volumes[i])
		if err != nil {
			return nil, fmt.Errorf("MountVolume.SetUp failed for volume %q: %w", mount.Name, err)
		}
		mounts = append(mounts, vfs.Mount{Source: filepath.Join(source, mount.SubPath), Target: filepath.Clean(mount.MountPath), ReadOnly: mount.ReadOnly})
	}
	return mounts, nil
}

// makeEmptyDirs comes before any container starts, also for an application, which runs nothing here.
func (w *worker) makeEmptyDirs() {
	for _, v := range w.spec.Volumes {
		if v.EmptyDir != nil {
			system.Failed("MountVolume.SetUp failed for volume "+v.Name, os.MkdirAll(filepath.Join(w.podDir(), v.Folder()), 0o777))
		}
	}
}

// setUp returns the volume's place on the host. Secrets and ConfigMaps are read as the node.
func (w *worker) setUp(ctx context.Context, v simulated.Volume) (string, error) {
	files := map[string][]byte{}
	switch namespace := w.pod.Namespace(); {
	case v.HostPath != nil:
		return v.HostPath.Path, checkHostPath(v.HostPath.Path, v.HostPath.Type)
	case v.ConfigMap != nil:
		source, err := w.api.Get(ctx, api.ConfigMaps, namespace, v.ConfigMap.Name)
		if err != nil {
			return "", err
		}
		for name, text := range source.StringMap("data") {
			files[name] = []byte(text)
		}
	case v.Secret != nil:
		source, err := w.api.Get(ctx, api.Secrets, namespace, v.Secret.SecretName)
		if err == nil {
			err = source.Map("data").Decode(&files)
		}
		if err != nil {
			return "", err
		}
	}
	dir := filepath.Join(w.podDir(), v.Folder())
	entries := []vfs.Entry{vfs.Dir("", 0o777)}
	for name, content := range files {
		entries = append(entries, vfs.File(name, 0o644, string(content)))
	}
	return dir, system.Put(dir, entries...)
}

func checkHostPath(name, kind string) error {
	info, err := os.Stat(name)
	exists, isDir := err == nil, err == nil && info.IsDir()
	switch {
	case kind == "FileOrCreate" && !exists:
		return os.WriteFile(name, nil, 0o644)
	case kind == "Directory" && !isDir, kind == "DirectoryOrCreate" && exists && !isDir:
		return fmt.Errorf("hostPath type check failed: %s is not a directory", name)
	case (kind == "File" || kind == "FileOrCreate" || kind == "Socket") && (!exists || isDir):
		return fmt.Errorf("hostPath type check failed: %s is not a file", name)
	}
	return nil
}
