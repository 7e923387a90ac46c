package restore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// etcdFiles is what the members' databases hold while etcd is down.
type etcdFiles struct {
	// mark is a digest of the databases' checksums. It is set even if they cannot be parsed.
	mark   string
	values etcd.Values
	err    error
}

// readFiles reads the newest of the members' databases. A majority must be readable, since a minority may have missed writes.
func (r *Review) readFiles(ctx context.Context, cluster *facts.Cluster) etcdFiles {
	members := steps.Unrestored(cluster)
	if !slices.ContainsFunc(members, (*facts.Host).HasEtcdData) {
		return etcdFiles{mark: "no data", err: errors.New("none has any data")}
	}
	sums := make([]string, len(members))
	for i, member := range members {
		var err error
		if sums[i], err = host.Checksum(ctx, r.Observer.Conns[member.Name], member.Member.Database()); err != nil {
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
			failures = append(failures, fmt.Errorf("%s: %s: %w", member.Name, member.Member.Database(), err))
		} else if revision > newest {
			files.values = values
			newest = revision
		}
	}
	if 2*len(failures) >= len(members) && (!r.Restore.FromMember || files.values == nil) {
		files.values = nil
		files.err = errors.Join(append([]error{errors.New("too few of their databases can be read")}, failures...)...)
	}
	return files
}

func (r *Review) readDatabase(ctx context.Context, member *facts.Host, sum string) (etcd.Values, int64, error) {
	copied, err := fetchDatabase(ctx, r.Observer.Conns[member.Name], member, sum, filepath.Dir(r.Restore.Copy))
	if err != nil {
		return nil, 0, err
	}
	defer os.Remove(copied.Local)
	values, err := etcd.ReadValues(copied.Local)
	return values, copied.Revision, err
}

// fetchDatabase downloads a member's database, which has to have this checksum, and appends that so that it reads as a snapshot.
// The copy holds secrets, so dir is one for backups.
func fetchDatabase(ctx context.Context, conn *remote.Host, member *facts.Host, sum, dir string) (copied journal.Backup, err error) {
	local, err := os.CreateTemp(dir, ".present-")
	if err != nil {
		return copied, err
	}
	defer func() {
		if err = errors.Join(err, local.Close()); err != nil {
			os.Remove(local.Name())
		}
	}()
	hash := sha256.New()
	if err := conn.Download(ctx, member.Member.Database(), io.MultiWriter(local, hash)); err != nil {
		return copied, err
	}
	if hex.EncodeToString(hash.Sum(nil)) != sum {
		return copied, errors.New("it is being written")
	}
	if _, err := local.Write(hash.Sum(nil)); err != nil {
		return copied, err
	}
	copied.Local = local.Name()
	copied.File, _, err = backup.File{Kind: backup.Snapshot, Host: member.Name, Taken: time.Now().UTC().Truncate(time.Second)}.Read(local.Name())
	return copied, err
}
