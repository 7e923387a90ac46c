package change

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// The kinds of backup in the journal.
const (
	ConfigBackup = "config"
	EtcdBackup   = "etcd"
)

// ArchiveConfig packs a host's configuration, and fetches a copy.
type ArchiveConfig []string

func (c ArchiveConfig) Describe() Description {
	return Description{Action: "archive", Target: "the configuration, on the host and on this machine", Edits: c}
}

func (c ArchiveConfig) Apply(ctx context.Context, env *Env) error {
	name := env.Host.Name
	workspace, err := env.workspace(ctx, name)
	if err != nil {
		return err
	}
	archive, checksum, err := workspace.Archive(ctx, "config.tar.gz", c)
	if err != nil {
		return err
	}
	_, err = env.fetch(ctx, ConfigBackup, name, archive, filepath.Join("hosts", filepath.Base(name)+".tar.gz"), func(_, sum string) error {
		if sum != checksum {
			return errors.New("the copy does not have the checksum that the host gave")
		}
		return nil
	})
	return err
}

// SnapshotEtcd saves etcd's data from a healthy member, and fetches and verifies a copy.
type SnapshotEtcd struct{}

func (SnapshotEtcd) Describe() Description {
	return Description{Action: "snapshot", Target: "etcd, on a member and on this machine, and verify its checksum"}
}

func (SnapshotEtcd) Apply(ctx context.Context, env *Env) error {
	healthy := env.Cluster.Where(func(h *facts.Host) bool { return h.Etcd && h.Member.Err == nil })
	if len(healthy) == 0 {
		return errors.New("no etcd member is healthy")
	}
	member := healthy[0]
	workspace, err := env.workspace(ctx, member.Name)
	if err != nil {
		return err
	}
	name := "etcd-" + time.Now().UTC().Format("20060102T150405.000Z") + ".db"
	snapshot := path.Join(workspace.Dir, name)
	ca, certificate, key := member.Member.TLSFiles()
	for _, args := range [][]string{etcd.SnapshotCommand(member.Member.URL(), ca, certificate, key, snapshot), {"chmod", "0600", snapshot}} {
		if _, err := workspace.Conn.Run(ctx, host.Command(args...)); err != nil {
			return err
		}
	}
	local, err := env.fetch(ctx, EtcdBackup, member.Name, snapshot, name, func(file, _ string) error { return etcd.VerifySnapshot(file) })
	if err == nil {
		env.Emit(diag.Notice, "the verified snapshot is "+local)
	}
	return err
}

// fetch copies a file into the backup folder. Only a copy that passes verify gets its final name
// and a place in the journal.
func (e *Env) fetch(ctx context.Context, kind, from, source, name string, verify func(file, sha256 string) error) (string, error) {
	local := filepath.Join(e.BackupDir, name)
	if err := os.MkdirAll(filepath.Dir(local), 0o700); err != nil {
		return "", err
	}
	partial, err := os.CreateTemp(filepath.Dir(local), ".partial-")
	if err != nil {
		return "", err
	}
	defer os.Remove(partial.Name())
	hash := sha256.New()
	err = e.Observer.Conns[from].Download(ctx, source, io.MultiWriter(partial, hash))
	if err = errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return "", err
	}
	sum := fmt.Sprintf("%x", hash.Sum(nil))
	if err := verify(partial.Name(), sum); err != nil {
		return "", fmt.Errorf("%s from %s: %w", source, from, err)
	}
	if err := os.Rename(partial.Name(), local); err != nil {
		return "", err
	}
	absolute, err := filepath.Abs(local)
	if err != nil {
		return "", err
	}
	backup := &journal.Backup{OnHost: source, Local: absolute, SHA256: sum}
	return local, e.Journal.Record(ctx, journal.Entry{Event: journal.BackedUp, Name: kind, Host: from, Backup: backup})
}
