package backup

import (
	"errors"
	"fmt"
	"time"

	"github.com/okdup/okdup/internal/etcd"
)

// Kind is what a file holds.
type Kind string

// A Config is a gzipped tar archive of one host's configuration.
const (
	Snapshot Kind = "etcd"
	Config   Kind = "config"
)

// File is one file of a backup.
type File struct {
	// Kind is etcd for a snapshot, and config for a gzipped tar archive of one host's configuration.
	Kind Kind `json:"kind"`
	// Path is relative to the backup's folder.
	Path string `json:"path"`
	// Host is where the file was made.
	Host string `json:"host"`
	// OnHost is its path on that host.
	OnHost string `json:"onHost"`
	// Taken is when it was made.
	Taken time.Time `json:"taken"`
	// Size is in bytes.
	Size int64 `json:"size"`
	// SHA256 is its checksum, in hexadecimal.
	SHA256 string `json:"sha256"`
	// Revision is etcd's revision in a snapshot.
	Revision int64 `json:"revision,omitempty"`
	// Keys counts the keys in a snapshot.
	Keys int `json:"keys,omitempty"`
	// BeforeMasters marks a snapshot from before any master was changed.
	BeforeMasters bool `json:"beforeMasters,omitempty"`
}

// Read verifies the copy at path, against the file's checksum if it has one yet. It returns the file with its
// size, checksum and counts filled in, and the volumes in a snapshot.
func (f File) Read(path string) (_ File, volumes []string, err error) {
	size, sum, err := measure(path)
	if err != nil {
		return f, nil, err
	}
	if f.SHA256 != "" && f.SHA256 != sum {
		return f, nil, errors.New("it does not have the checksum that it was saved with")
	}
	f.Size, f.SHA256 = size, sum
	if f.Kind == Config {
		return f, nil, readArchive(path)
	}
	contents, err := etcd.ReadSnapshot(path)
	f.Revision, f.Keys = contents.Revision, contents.Keys
	return f, contents.Volumes, err
}

func readArchive(path string) error {
	if _, err := unpack(path, func(string) bool { return false }); err != nil {
		return fmt.Errorf("the archive cannot be unpacked: %w", err)
	}
	return nil
}
