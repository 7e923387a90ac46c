package restore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// etcdFiles is what the members' databases hold while etcd is down.
type etcdFiles struct {
	// mark is a digest of the databases' checksums. It is set even if they cannot be parsed.
	mark   string
	values etcd.Values
	err    error
}

func databaseOf(member *facts.Host) string {
	return path.Join(member.Member.DataDir(), "member/snap/db")
}

// readFiles reads the newest of the members' databases. A majority must be readable, since a minority may have missed writes.
func (r *Review) readFiles(ctx context.Context, cluster *facts.Cluster) etcdFiles {
	members := steps.Unrestored(cluster)
	sums := make([]string, len(members))
	for i, member := range members {
		var err error
		if sums[i], err = host.Checksum(ctx, r.Observer.Conns[member.Name], databaseOf(member)); err != nil {
			return etcdFiles{err: fmt.Errorf("%s: %w", member.Name, err)}
		}
	}
	mark := sha256.Sum256(fmt.Append(nil, sums))
	files := etcdFiles{mark: hex.EncodeToString(mark[:8])}
	if files.mark == r.files.mark {
		return r.files
	}
	var failures []error
	var newest int64
	for i, member := range members {
		values, revision, err := r.readDatabase(ctx, member, sums[i])
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %s: %w", member.Name, databaseOf(member), err))
		} else if revision > newest {
			files.values = values
			newest = revision
		}
	}
	if 2*len(failures) >= len(members) {
		files.values = nil
		files.err = errors.Join(append([]error{errors.New("too few of their databases can be read")}, failures...)...)
	}
	return files
}

// readDatabase downloads a member's database, and appends its checksum so that it reads as a snapshot.
// The temporary copy holds secrets, so it goes into the real snapshot's folder.
func (r *Review) readDatabase(ctx context.Context, member *facts.Host, sum string) (etcd.Values, int64, error) {
	local, err := os.CreateTemp(filepath.Dir(r.Restore.Copy), ".present-")
	if err != nil {
		return nil, 0, err
	}
	defer os.Remove(local.Name())
	defer local.Close()
	hash := sha256.New()
	if err := r.Observer.Conns[member.Name].Download(ctx, databaseOf(member), io.MultiWriter(local, hash)); err != nil {
		return nil, 0, err
	}
	if hex.EncodeToString(hash.Sum(nil)) != sum {
		return nil, 0, errors.New("it is being written")
	}
	if _, err := local.Write(hash.Sum(nil)); err != nil {
		return nil, 0, err
	}
	contents, err := etcd.ReadSnapshot(local.Name())
	if err != nil {
		return nil, 0, err
	}
	values, err := etcd.ReadValues(local.Name())
	return values, contents.Revision, err
}
