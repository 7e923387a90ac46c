package change

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// ArchiveConfig packs a host's configuration, and fetches a copy.
type ArchiveConfig []string

func (c ArchiveConfig) Describe() Description {
	return Description{Action: "archive", Target: "the configuration, on the host and on this machine", Edits: c}
}

func (c ArchiveConfig) Apply(ctx context.Context, env *Env) error {
	file := backup.File{Kind: backup.Config, Host: env.Host.Name, Path: "hosts/" + url.PathEscape(env.Host.Name) + ".tar.gz", Taken: now()}
	workspace, err := env.workspace(ctx, file.Host)
	if err != nil {
		return err
	}
	file.OnHost, file.SHA256, err = workspace.Archive(ctx, "config.tar.gz", c)
	if err != nil {
		return err
	}
	_, err = env.fetch(ctx, file)
	return err
}

// SnapshotEtcd saves etcd's data from a healthy member, and fetches and reads a copy.
type SnapshotEtcd struct {
	Optional bool
	// BeforeMasters marks one that a rollback can restore, since no master has changed.
	BeforeMasters bool
}

func (SnapshotEtcd) Describe() Description {
	return Description{Action: "snapshot", Target: "etcd, on a member and on this machine, and verify its checksum"}
}

func (c SnapshotEtcd) Apply(ctx context.Context, env *Env) error {
	healthy := env.Cluster.HealthyMembers()
	if len(healthy) == 0 {
		return errors.New("no etcd member is healthy")
	}
	var failures []error
	for _, member := range healthy {
		saved, err := env.snapshot(ctx, member, c.BeforeMasters)
		if err == nil {
			env.Emit(diag.Notice, fmt.Sprintf("the verified snapshot is %s: revision %d, %d keys", env.Backups.Path(saved), saved.Revision, saved.Keys))
			return nil
		}
		failures = append(failures, err)
	}
	if c.Optional {
		env.Emit(diag.Notice, "going on without a snapshot, as --skip-check allows, although "+errors.Join(failures...).Error())
		return nil
	}
	if len(env.Journal.Snapshots()) > 0 {
		failures = append(failures, errors.New("there is an earlier snapshot; to go on without a new one, add --skip-check snapshot"))
	}
	return errors.Join(failures...)
}

func (e *Env) snapshot(ctx context.Context, member *facts.Host, beforeMasters bool) (backup.File, error) {
	file := backup.File{
		Kind: backup.Snapshot, Host: member.Name, Taken: now(), BeforeMasters: beforeMasters,
		Path: "etcd-" + time.Now().UTC().Format("20060102T150405.000Z") + ".db",
	}
	workspace, err := e.workspace(ctx, member.Name)
	if err != nil {
		return file, err
	}
	file.OnHost = path.Join(workspace.Dir, file.Path)
	for _, command := range []remote.Command{snapshotCommand(member, file.OnHost), host.Command("chmod", "0600", file.OnHost)} {
		if _, err := workspace.Conn.Run(ctx, command); err != nil {
			return file, err
		}
	}
	return e.fetch(ctx, file)
}

func snapshotCommand(h *facts.Host, target string) remote.Command {
	if h.EtcdExecPrefix() == nil {
		return host.Command(etcdctl(h, "snapshot", "save", target)...)
	}
	written := path.Join(h.Member.DataDir(), "okdup-snapshot.db")
	return host.SnapshotInside(written, target, etcdctl(h, "snapshot", "save", written))
}

// etcdctl is a command line for a member's own host.
func etcdctl(h *facts.Host, args ...string) []string {
	ca, certificate, key := h.Member.TLSFiles()
	return slices.Concat(h.EtcdExecPrefix(), etcd.Control(h.Member.URL(), ca, certificate, key), args)
}

// fetch copies a file into the backup folder. Only a copy that can be read gets a place in the journal.
func (e *Env) fetch(ctx context.Context, file backup.File) (backup.File, error) {
	file, err := e.Backups.Add(file, func(w io.Writer) error { return e.Observer.Conns[file.Host].Download(ctx, file.OnHost, w) })
	if err != nil {
		return file, err
	}
	saved := &journal.Backup{File: file}
	if saved.Local, err = filepath.Abs(e.Backups.Path(file)); err != nil {
		return file, err
	}
	if file.Kind == backup.Snapshot {
		saved.Cordoned = e.Journal.Hosts(journal.Cordoned)
	}
	return file, e.Journal.Record(ctx, journal.Entry{Event: journal.BackedUp, Name: string(file.Kind), Host: file.Host, Backup: saved})
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// KeepPackages notes the installed packages, and stores those that can be had, for a rollback.
type KeepPackages struct{ Installed, Store host.Packages }

func (c KeepPackages) Describe() Description {
	return Description{Action: "keep", Target: "copies of these packages on the host", Edits: c.Store.Builds()}
}

func (c KeepPackages) Apply(ctx context.Context, env *Env) error {
	workspace, err := env.workspace(ctx, env.Host.Name)
	if err != nil {
		return err
	}
	return env.job(ctx, host.YumJob, workspace.KeepPackages(c.Installed, c.Store, env.Cluster.Settings.OldRepository()), downloadTries)
}

// Remember backs up the paths that a package, systemctl or a pod is about to change. WriteFile does that by itself.
type Remember struct {
	Paths []string
	// Units stand for the links that enable them.
	Units []string
}

func (c Remember) Describe() Description {
	return Description{Action: "keep", Target: "the files and unit links that are about to change"}
}

func (c Remember) Apply(ctx context.Context, env *Env) error {
	workspace, err := env.workspace(ctx, env.Host.Name)
	if err != nil {
		return err
	}
	return workspace.Remember(ctx, c.Paths, c.Units)
}
