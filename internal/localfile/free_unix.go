//go:build linux || darwin

package localfile

import (
	"path/filepath"
	"syscall"
)

// Free is the room in a folder, which need not exist yet, in bytes.
func Free(dir string) (bytes int64, known bool) {
	for {
		var status syscall.Statfs_t
		if syscall.Statfs(dir, &status) == nil {
			return int64(status.Bavail) * int64(status.Bsize), true //nolint:unconvert // the types differ between systems
		} else if dir == filepath.Dir(dir) {
			return 0, false
		}
		dir = filepath.Dir(dir)
	}
}
