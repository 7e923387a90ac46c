package etcd

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"go.etcd.io/bbolt"
)

// SnapshotCommand saves a member's data to path. The other arguments are files on its host.
func SnapshotCommand(url, ca, certificate, key, path string) []string {
	return []string{
		"env", "ETCDCTL_API=3", "etcdctl", "--endpoints=" + url, "--cacert=" + ca, "--cert=" + certificate, "--key=" + key,
		"snapshot", "save", path,
	}
}

// VerifySnapshot checks the SHA-256 that etcd appends to a snapshot. "etcdctl snapshot status"
// does not: it accepts an empty or altered file.
func VerifySnapshot(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() <= sha256.Size {
		return errors.New("the snapshot is empty")
	}
	// "etcdctl snapshot restore" looks for a checksum only after whole sectors.
	if info.Size()%512 != sha256.Size {
		return errors.New("the snapshot is cut short, or has no checksum")
	}
	hash := sha256.New()
	if _, err := io.CopyN(hash, file, info.Size()-sha256.Size); err != nil {
		return err
	}
	trailer, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	if !bytes.Equal(trailer, hash.Sum(nil)) {
		return errors.New("the snapshot does not match its own checksum")
	}
	return nil
}

// Contents is what a snapshot holds.
type Contents struct {
	Revision int64
	// Keys counts those that are not deleted.
	Keys int
	// Volumes names the PersistentVolumes.
	Volumes []string
}

// ReadSnapshot verifies a snapshot, then opens it and reads every record.
func ReadSnapshot(path string) (contents Contents, err error) {
	if err := VerifySnapshot(path); err != nil {
		return contents, err
	}
	// bbolt panics or faults on a database that was damaged before it got its checksum.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the snapshot's database is damaged: %v", fault)
		}
	}()
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return contents, fmt.Errorf("the snapshot is not a database of etcd: %w", err)
	}
	defer db.Close()
	err = db.View(func(tx *bbolt.Tx) error { return contents.read(tx.Bucket([]byte("key"))) })
	if err == nil && contents.Keys == 0 {
		err = errors.New("the snapshot holds no keys")
	}
	return contents, err
}

// read goes through the records, which are in the order of their revisions.
func (c *Contents) read(records *bbolt.Bucket) error {
	if records == nil {
		return nil
	}
	// A record is filed under 8 bytes of revision, "_", 8 of sub-revision, and "t" if it is a deletion.
	const filedLength = 17
	live := map[string]bool{}
	err := records.ForEach(func(filed, record []byte) error {
		key, ok := keyOf(record)
		if !ok || len(filed) < filedLength {
			return errors.New("the snapshot has a record that cannot be read")
		}
		c.Revision = int64(binary.BigEndian.Uint64(filed))
		if live[key] = true; len(filed) > filedLength {
			delete(live, key)
		}
		return nil
	})
	c.Keys = len(live)
	for key := range live {
		if parts := strings.Split(key, "/"); len(parts) == 4 && parts[2] == "persistentvolumes" {
			c.Volumes = append(c.Volumes, parts[3])
		}
	}
	slices.Sort(c.Volumes)
	return err
}

// keyOf reads the first field of a KeyValue, which is in protobuf.
func keyOf(record []byte) (string, bool) {
	const firstFieldAsBytes = 0x0a
	if len(record) == 0 || record[0] != firstFieldAsBytes {
		return "", false
	}
	length, n := binary.Uvarint(record[1:])
	if n <= 0 || length > uint64(len(record)-1-n) {
		return "", false
	}
	return string(record[1+n:][:length]), true
}
