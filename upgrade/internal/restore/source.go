package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/localfile"
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/loss"
	"github.com/okdup/okdup/upgrade/internal/observe"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// This file reads what "okdup restore" is to bring back.

// staged is where each member gets its copy.
const staged = host.StateDir + "/restore.db"

// FromBackup reads a backup's folder, or one snapshot. Its error is a diag.Findings.
func FromBackup(path string) (*steps.Source, error) {
	refuse := func(file, message, fix string) (*steps.Source, error) {
		return nil, diag.Findings{{Check: "backup-file", Severity: diag.Error, Blocking: true, File: file, Message: message, Fix: fix}}
	}
	info, err := os.Stat(path)
	if err != nil {
		return refuse(path, "the backup cannot be read: "+localfile.Reason(err), "name the folder of a backup, or a snapshot in one")
	}
	dir, file := path, backup.File{Kind: backup.Snapshot, Path: filepath.Base(path), Taken: info.ModTime().UTC().Truncate(time.Second)}
	if !info.IsDir() {
		dir = filepath.Dir(path)
	}
	manifest, err := backup.Load(dir)
	snapshots := slices.DeleteFunc(manifest.Files, func(f backup.File) bool { return f.Kind != backup.Snapshot || !info.IsDir() && f.Path != file.Path })
	source := &steps.Source{}
	switch {
	case info.IsDir() && err != nil:
		return nil, err
	case info.IsDir() && len(snapshots) == 0:
		return refuse(path, "the backup has no snapshot of etcd", "name another")
	case len(snapshots) > 1:
		return refuse(path, "the folder has several snapshots:\n"+listSnapshots(snapshots), "name the file of one")
	case len(snapshots) == 1:
		file, source.Cluster = snapshots[0], manifest.Cluster
	}
	local := filepath.Join(dir, file.Path)
	values, err := readWhole(&file, local)
	if err == nil {
		source.Local, err = filepath.Abs(local)
	}
	if err != nil {
		return refuse(local, "the snapshot cannot be trusted: "+localfile.Reason(err), "name another, as 'okdup backup' or 'etcdctl snapshot save' wrote it")
	}
	source.File, source.Contents = file, loss.ContentsOf(values)
	source.OnHost = staged
	return source, nil
}

func readWhole(file *backup.File, local string) (_ etcd.Values, err error) {
	if *file, _, err = file.Read(local); err != nil {
		return nil, err
	}
	return etcd.ReadValues(local)
}

func listSnapshots(snapshots []backup.File) (lines string) {
	for _, snapshot := range snapshots {
		lines += fmt.Sprintf("%s, at revision %d\n", snapshot.Path, snapshot.Revision)
	}
	return lines
}

// FromMember compares the members' databases, and keeps a copy of the newest in dir. Without a readable one the Source has no File.
func FromMember(ctx context.Context, observer *observe.Observer, cluster *facts.Cluster, dir string) *steps.Source {
	source := &steps.Source{FromMember: true, Survivors: map[string]steps.Survivor{}}
	for _, member := range cluster.Survivors() {
		copied, err := fetchSurvivor(ctx, observer, member, dir)
		source.Survivors[member.Name] = steps.Survivor{Revision: copied.Revision, Err: err}
		if copied.Revision > source.Revision {
			source.Backup, copied = copied, source.Backup
		}
		if copied.Local != "" {
			os.Remove(copied.Local)
		}
	}
	source.Path, source.OnHost = fmt.Sprintf("%s-%d.db", url.PathEscape(source.Host), source.Revision), staged
	return source
}

func fetchSurvivor(ctx context.Context, observer *observe.Observer, member *facts.Host, dir string) (journal.Backup, error) {
	if !member.HasEtcdData() {
		return journal.Backup{}, errors.New("it has no data")
	}
	conn := observer.Conns[member.Name]
	sum, err := host.Checksum(ctx, conn, member.Member.Database())
	if err = cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
		return journal.Backup{}, err
	}
	copied, err := fetchDatabase(ctx, conn, member, sum, dir)
	if err != nil {
		return journal.Backup{}, err
	}
	return copied, nil
}
