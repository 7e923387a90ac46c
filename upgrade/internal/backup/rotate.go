package backup

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Incomplete ends the name of a backup's folder until the backup is whole.
const Incomplete = ".incomplete"

// standalone matches the folders of "okdup backup", and none of an operation's. They sort by age.
var standalone = regexp.MustCompile(`^backup-\d{8}T\d{6}\.\d{3}Z(\.incomplete)?$`)

// Rotate deletes the older backups of the cluster that lie beside the latest, and lists them. It keeps
// the newest keep backups, and the newest keep whole ones, so that failures never push out a good one.
func Rotate(latest *Folder, keep int) (removed []string, err error) {
	older, err := olderThan(latest)
	if err != nil {
		return nil, err
	}
	whole := 0
	if len(latest.manifest.Gaps(latest.Dir)) == 0 {
		whole++
	}
	for i, folder := range older {
		if whole < keep {
			manifest := folder.manifest
			sound := len(manifest.Gaps(folder.Dir)) == 0 && len(manifest.Verify(folder.Dir)) == 0
			// A backup that does not list its hosts may lack some, so it is kept but does not count towards keep.
			if sound && len(manifest.Hosts) > 0 {
				whole++
			}
			amongNewest := i+1 < keep
			if sound || amongNewest {
				continue
			}
		}
		if err := folder.remove(); err != nil {
			return removed, err
		}
		removed = append(removed, folder.Dir)
	}
	return removed, nil
}

// olderThan lists, newest first, the backups that are known to be of the same cluster.
func olderThan(latest *Folder) ([]*Folder, error) {
	parent := filepath.Dir(latest.Dir)
	entries, err := os.ReadDir(parent)
	if err != nil {
		return nil, err
	}
	var older []*Folder
	for _, entry := range slices.Backward(entries) {
		operation := strings.TrimSuffix(entry.Name(), Incomplete)
		if !entry.IsDir() || !standalone.MatchString(entry.Name()) || operation >= latest.manifest.Operation {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		manifest, err := Load(dir)
		if err == nil && manifest.Operation == operation && manifest.Cluster == latest.manifest.Cluster {
			older = append(older, &Folder{Dir: dir, manifest: manifest})
		}
	}
	return older, nil
}

// remove marks the folder Incomplete first, so that a half-deleted one cannot pass for a whole backup.
func (f *Folder) remove() error {
	doomed := strings.TrimSuffix(f.Dir, Incomplete) + Incomplete
	if doomed != f.Dir {
		if err := os.Rename(f.Dir, doomed); err != nil {
			return err
		}
	}
	return os.RemoveAll(doomed)
}

// Begin writes the manifest ahead of any file, so that a backup which is cut short says whose it is and what it lacks.
func (f *Folder) Begin() error {
	if err := errors.Join(os.MkdirAll(f.Dir, 0o700), os.Chmod(f.Dir, 0o700)); err != nil {
		return err
	}
	return f.Manifest().write(f.Dir)
}

// MarkWhole takes Incomplete off the folder's name.
func (f *Folder) MarkWhole() error {
	whole := strings.TrimSuffix(f.Dir, Incomplete)
	if err := os.Rename(f.Dir, whole); err != nil {
		return err
	}
	f.Dir = whole
	return nil
}
