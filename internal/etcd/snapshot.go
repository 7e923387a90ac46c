package etcd

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"os"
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
