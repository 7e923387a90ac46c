//go:build linux

package system

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// OwnCgroup returns the folder of this process's cgroup in the unified hierarchy.
func OwnCgroup() (string, error) {
	content, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return "", err
	}
	_, own, _ := strings.Cut("\n"+string(content), "\n0::")
	own, _, _ = strings.Cut(own, "\n")
	for _, root := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		var info unix.Statfs_t
		if unix.Statfs(root, &info) == nil && info.Type == unix.CGROUP2_SUPER_MAGIC {
			return filepath.Join(root, own), nil
		}
	}
	return "", errors.New("systemd needs cgroup2, which is mounted on neither /sys/fs/cgroup nor /sys/fs/cgroup/unified")
}

// NewCgroup makes a cgroup and opens it, for SysProcAttr.CgroupFD.
func NewCgroup(dir string) (*os.File, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	return os.Open(dir)
}

// RemoveCgroup kills all that runs in a cgroup, and removes it with those under it.
func RemoveCgroup(dir string) error {
	if !Exists(dir) {
		return nil
	}
	if err := os.WriteFile(filepath.Join(dir, "cgroup.kill"), []byte("1"), 0o200); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return Retry(ctx, 20*time.Millisecond, func() error { return removeFolders(dir) })
}

func removeFolders(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, removeFolders(filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(err, os.Remove(dir))
}
