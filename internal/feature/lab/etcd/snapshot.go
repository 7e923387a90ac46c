package etcd

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"

	"go.etcd.io/bbolt"
)

// encodeSnapshot lays the keys out as etcd 3.2 does: a bbolt database, then its SHA-256.
func encodeSnapshot(keys map[string][]byte) ([]byte, error) {
	database, err := encodeDatabase(keys, 1)
	sum := sha256.Sum256(database)
	return append(database, sum[:]...), err
}

// encodeDatabase gives each key one of the revisions that follow this one.
func encodeDatabase(keys map[string][]byte, revision uint64) ([]byte, error) {
	// bbolt works only on real files.
	scratch, err := os.CreateTemp("", "okdup-lab-etcd-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(scratch.Name())
	scratch.Close()
	db, err := bbolt.Open(scratch.Name(), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, PageSize: 4096})
	if err != nil {
		return nil, err
	}
	defer db.Close()

	if err := db.Update(func(tx *bbolt.Tx) error { return fill(tx, keys, revision) }); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := db.View(func(tx *bbolt.Tx) error { _, err := tx.WriteTo(&out); return err }); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func fill(tx *bbolt.Tx, keys map[string][]byte, revision uint64) error {
	records, err := tx.CreateBucket([]byte("key"))
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		revision++
		// A record's key is its main revision, an underscore and its sub-revision.
		at := binary.BigEndian.AppendUint64(append(binary.BigEndian.AppendUint64(nil, revision), '_'), 0)
		err = errors.Join(err, records.Put(at, keyValue(key, keys[key], revision)))
	}
	if err != nil {
		return err
	}
	meta, err := tx.CreateBucket([]byte("meta"))
	if err != nil {
		return err
	}
	return meta.Put([]byte("consistent_index"), binary.BigEndian.AppendUint64(nil, revision))
}

// keyValue encodes an mvccpb.KeyValue: key, create revision, modify revision, version and value.
func keyValue(key string, value []byte, revision uint64) []byte {
	const varint, delimited = 0, 2
	field := func(out []byte, number, wire byte, n uint64) []byte {
		return binary.AppendUvarint(append(out, number<<3|wire), n)
	}
	out := append(field(nil, 1, delimited, uint64(len(key))), key...)
	out = field(field(field(out, 2, varint, revision), 3, varint, revision), 4, varint, 1)
	return append(field(out, 5, delimited, uint64(len(value))), value...)
}
