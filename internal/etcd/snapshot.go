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
	"time"

	"go.etcd.io/bbolt"

	"github.com/okdup/okdup/internal/wire"
)

// Control is the start of an etcdctl command for a member. The other arguments are files on its host.
func Control(url, ca, certificate, key string) []string {
	return []string{"env", "ETCDCTL_API=3", "etcdctl", "--endpoints=" + url, "--cacert=" + ca, "--cert=" + certificate, "--key=" + key}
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
func ReadSnapshot(path string) (Contents, error) {
	keys, revision, err := readSnapshot(path, func([]byte) []byte { return nil })
	return Contents{Revision: revision, Keys: len(keys), Volumes: keys.Volumes()}, err
}

// ReadValues is ReadSnapshot for a caller that wants all of it in memory.
func ReadValues(path string) (Values, error) {
	values, _, err := readSnapshot(path, bytes.Clone)
	return values, err
}

// readSnapshot holds what keep returns of each value, which is valid only during that call.
func readSnapshot(path string, keep func([]byte) []byte) (values Values, revision int64, err error) {
	if err := VerifySnapshot(path); err != nil {
		return nil, 0, err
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
		return nil, 0, fmt.Errorf("the snapshot is not a database of etcd: %w", err)
	}
	defer db.Close()
	values = Values{}
	err = db.View(func(tx *bbolt.Tx) error {
		revision, err = values.replay(tx.Bucket([]byte("key")), keep)
		return err
	})
	if err == nil && len(values) == 0 {
		err = errors.New("the snapshot holds no keys")
	}
	return values, revision, err
}

// replay goes through the records, which are in the order of their revisions, and returns the last.
func (v Values) replay(records *bbolt.Bucket, keep func([]byte) []byte) (revision int64, err error) {
	if records == nil {
		return 0, nil
	}
	// A record is filed under 8 bytes of revision, "_", 8 of sub-revision, and "t" if it is a deletion.
	const filedLength = 17
	err = records.ForEach(func(filed, encoded []byte) error {
		record, err := wire.Parse(encoded)
		key := string(record.Get(recordKey).Bytes)
		if err != nil || key == "" || len(filed) < filedLength {
			return errors.New("the snapshot has a record that cannot be read")
		}
		revision = int64(binary.BigEndian.Uint64(filed))
		if len(filed) > filedLength {
			delete(v, key)
		} else {
			v[key] = keep(record.Get(recordValue).Bytes)
		}
		return nil
	})
	return revision, err
}
