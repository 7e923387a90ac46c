package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/okdup/okdup/internal/localfile"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// obtain finds a copy of the snapshot on this machine, or fetches one, and reads it.
func (r *Review) obtain(ctx context.Context, cluster *facts.Cluster) (volumes []string, err error) {
	file := r.Restore.File
	folder := r.Backups
	own, err := filepath.Abs(folder.Path(file))
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, path := range slices.Compact([]string{own, r.Restore.Local}) {
		if _, volumes, err = file.Read(path); err == nil {
			r.Restore.Copy = path
			return volumes, nil
		}
		failures = append(failures, fmt.Errorf("%s: %s", path, localfile.Reason(err)))
	}
	for _, member := range cluster.Members() {
		_, err := folder.Add(file, func(w io.Writer) error { return r.Observer.Conns[member.Name].Download(ctx, file.OnHost, w) })
		if err == nil {
			r.Restore.Copy = folder.Path(file)
			_, volumes, err = file.Read(r.Restore.Copy)
			return volumes, err
		}
		if member.Name == file.Host || !errors.Is(err, os.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	return nil, errors.Join(failures...)
}
