// Package backup keeps an operation's backups in a private folder on the operator's machine, with a
// manifest. A file is listed only once it has been read through.
package backup

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/diag"
)

// Folder is safe for concurrent use.
type Folder struct {
	Dir string

	mu       sync.Mutex
	manifest Manifest
	unsaved  bool
	saving   sync.Mutex
}

// Open reads the folder's manifest, if it has one, and writes nothing. Its error is a diag.Findings.
func Open(dir, operation string, cluster Cluster) (*Folder, error) {
	f := &Folder{Dir: dir, manifest: Manifest{APIVersion: diag.APIVersion, Kind: manifestKind, Operation: operation, Cluster: cluster, Files: []File{}}}
	if _, err := os.Lstat(filepath.Join(dir, manifestName)); err != nil {
		return f, nil //nolint:nilerr // a folder that cannot be written fails the first Add
	}
	var err error
	f.manifest, err = Load(dir)
	return f, err
}

// Expect names the hosts without which the backup is not whole.
func (f *Folder) Expect(hosts []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.manifest.Hosts = hosts
}

// Path is where a file of the folder is.
func (f *Folder) Path(file File) string { return filepath.Join(f.Dir, filepath.FromSlash(file.Path)) }

// Manifest is what the folder holds so far.
func (f *Folder) Manifest() Manifest {
	f.mu.Lock()
	defer f.mu.Unlock()
	manifest := f.manifest
	manifest.Files = slices.Clone(manifest.Files)
	return manifest
}

// Add stores what fetch writes, and returns the file with all that reading it has shown. If the file
// comes with a checksum, the copy must have it.
func (f *Folder) Add(file File, fetch func(io.Writer) error) (File, error) {
	target := f.Path(file)
	if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.Chmod(f.Dir, 0o700)); err != nil {
		return file, err
	}
	partial, err := os.CreateTemp(filepath.Dir(target), ".partial-")
	if err != nil {
		return file, err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(fetch(partial), partial.Sync(), partial.Close()); err != nil {
		return file, err
	}
	if file, _, err = file.Read(partial.Name()); err != nil {
		return file, fmt.Errorf("the copy of %s from %s: %w", file.OnHost, file.Host, err)
	}
	if err := os.Rename(partial.Name(), target); err != nil {
		return file, err
	}
	f.mu.Lock()
	f.manifest.Files = append(slices.DeleteFunc(f.manifest.Files, func(other File) bool { return other.Path == file.Path }), file)
	f.unsaved = true
	f.mu.Unlock()
	return file, f.save()
}

// save writes the manifest. One write covers all the files that were added while the previous one was under way.
func (f *Folder) save() error {
	f.saving.Lock()
	defer f.saving.Unlock()
	f.mu.Lock()
	unsaved, length := f.unsaved, len(f.manifest.Files)
	f.mu.Unlock()
	if !unsaved {
		return nil
	}
	// The longer the manifest, the more files a write waits for. Otherwise thousands of hosts would each have it written anew.
	time.Sleep(time.Duration(length) * 50 * time.Microsecond)
	f.mu.Lock()
	f.unsaved = false
	f.mu.Unlock()
	err := f.Manifest().write(f.Dir)
	if err != nil {
		// Those that this write was to cover try again, and so learn of the failure.
		f.mu.Lock()
		f.unsaved = true
		f.mu.Unlock()
	}
	return err
}

func measure(path string) (size int64, sum string, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return 0, "", errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, "", err
	}
	defer file.Close()
	hash := sha256.New()
	size, err = io.Copy(hash, file)
	return size, fmt.Sprintf("%x", hash.Sum(nil)), err
}
