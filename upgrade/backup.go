package upgrade

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/localfile"
	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// Backup is a folder of backups on this machine, each of which has been read through.
type Backup struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Dir        string       `json:"dir"`
	Cluster    Identity     `json:"cluster"`
	Files      []BackupFile `json:"files"`
	// Whole is true if the backup has a snapshot, and no host or file is missing or damaged.
	Whole bool `json:"whole"`
	// Removed lists the folders of older backups that were rotated out.
	Removed []string `json:"removed,omitempty"`
	// Findings holds an error for whatever is missing or damaged, but for the hosts that a limit left out.
	Findings diag.Findings `json:"findings"`
}

// BackupFile is an etcd snapshot, or the configuration of one host.
type BackupFile struct {
	// Kind is "etcd" or "config".
	Kind string `json:"kind"`
	// Path is relative to the backup's folder.
	Path string `json:"path"`
	// Host is where the file was made.
	Host string `json:"host"`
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

func backupFile(f backup.File) BackupFile {
	return BackupFile{string(f.Kind), f.Path, f.Host, f.Taken, f.Size, f.SHA256, f.Revision, f.Keys, f.BeforeMasters}
}

func newBackup(dir string, manifest backup.Manifest, findings diag.Findings) *Backup {
	b := &Backup{
		APIVersion: diag.APIVersion, Kind: "BackupReport", Dir: dir, Files: []BackupFile{}, Findings: findings.Sorted(),
		Cluster: Identity{URL: manifest.Cluster.URL, CA: manifest.Cluster.CA},
	}
	for _, file := range manifest.Files {
		b.Files = append(b.Files, backupFile(file))
	}
	slices.SortFunc(b.Files, func(a, b BackupFile) int { return strings.Compare(a.Path, b.Path) })
	return b
}

// CheckBackup reads a backup's every file again, and sees that none is lacking. The error is a
// diag.Findings if its manifest cannot be read.
func CheckBackup(dir string) (*Backup, error) {
	manifest, err := backup.Load(dir)
	if err != nil {
		return nil, err
	}
	findings := append(manifest.Gaps(dir), manifest.Verify(dir)...)
	if len(manifest.Hosts) == 0 {
		findings = append(findings, diag.Finding{
			Check: "backup-incomplete", Severity: diag.Warning, File: dir,
			Message: "the manifest does not say which hosts the cluster had, so one may be missing", Fix: "compare the hosts above with the inventory",
		})
	}
	checked := newBackup(dir, manifest, findings)
	checked.Whole = findings.Err() == nil
	return checked, nil
}

// BackupOptions shape one run of BackupWith.
type BackupOptions struct {
	// Events is called for one event at a time. It may be nil.
	Events func(diag.Event)
	// Keep, unless it is 0, deletes the cluster's backups beyond the newest so many, and the newest so many whole ones.
	Keep int
}

// backupOperation starts the name of a backup that belongs to no operation of the journal.
const backupOperation = "backup"

// Backup saves etcd and the configuration of every host that answers, into a new folder. It takes
// no lock, and leaves nothing on the hosts. An error that is a diag.Findings means that
// it did not start.
func (c *Client) Backup(ctx context.Context, events func(diag.Event)) (*Backup, error) {
	return c.BackupWith(ctx, BackupOptions{Events: events})
}

// BackupWith is Backup with options.
func (c *Client) BackupWith(ctx context.Context, options BackupOptions) (*Backup, error) {
	r := c.newRun(RunOptions{Events: options.Events})
	c.observer.Lenient = true
	cluster, missing, err := c.observeAny(ctx)
	if err != nil {
		return nil, err
	} else if cluster == nil || len(cluster.Masters()) == 0 {
		return nil, c.conclude(nil, missing)
	}
	// The upgrade's journal is not this backup's business, and may be why it is wanted.
	missing = slices.DeleteFunc(missing, func(f diag.Finding) bool { return f.Check == "journal" })
	cluster.Journal, _ = journal.Parse()
	if err := cluster.Journal.Open(ctx, backupOperation, time.Now().UTC().Format("20060102T150405.000Z"), journal.Entry{}, func(context.Context, []byte) error { return nil }); err != nil {
		return nil, err
	}
	c.observer.Inspect(ctx, cluster, never)
	job := engine.Job{Procedure: steps.Backup, Chosen: c.limited, WithoutAPI: true}
	findings := c.conclude(checks.Backups(c.checkInput(cluster, job.Chosen), c.store(), never), checks.Inspected(cluster))
	if findings.Err() != nil {
		return nil, findings
	}
	if len(cluster.HealthyMembers()) == 0 {
		missing = append(missing, diag.Finding{Check: "snapshot", Severity: diag.Error, Message: "no etcd member is healthy, so the backup has no snapshot", Fix: "repair etcd, or copy its data folder"})
	}
	begun, err := c.folder(cluster)
	if err == nil {
		err = begun.Begin()
	}
	if err != nil {
		return nil, err
	}
	work, _ := job.Forecast(cluster) // these steps cannot fail to be worked out
	c.pool.AllowWrites()
	r.note(cluster)
	folder, err := r.execute(ctx, job, len(work), func(engine.Work) error { return nil })
	err = errors.Join(err, c.removeWorkspaces(context.WithoutCancel(ctx), cluster))
	r.emit(diag.Event{Type: diag.RunFinished, Message: r.outcome.Operation})
	if folder == nil || errors.Is(err, context.Canceled) {
		return nil, err
	} else if err != nil {
		missing = append(missing, diag.Finding{Check: "backup", Severity: diag.Error, Message: err.Error(), Fix: "mend that, and back up again"})
	}
	return c.finishBackup(folder, slices.Concat(findings, missing), options.Keep), nil
}

// finishBackup names the folder for what it holds, and rotates the older ones.
func (c *Client) finishBackup(folder *backup.Folder, findings diag.Findings, keep int) *Backup {
	fail := func(message string, err error) {
		findings = append(findings, diag.Finding{Check: "backup", Severity: diag.Error, Message: message + ": " + err.Error(), Fix: "see that okdup may write to " + c.options.backupDir()})
	}
	gaps := folder.Manifest().Gaps(folder.Dir)
	for _, gap := range gaps {
		if c.limit != nil && !c.limit[gap.Host] {
			gap.Severity, gap.Fix = diag.Warning, "for a whole backup, leave out --limit"
		}
		findings = append(findings, gap)
	}
	if len(gaps) == 0 {
		if err := folder.MarkWhole(); err != nil {
			fail("the folder could not be renamed", err)
		}
	}
	var removed []string
	if keep > 0 {
		var err error
		if removed, err = backup.Rotate(folder, keep); err != nil {
			fail("older backups could not be removed", err)
		}
	}
	taken := newBackup(folder.Dir, folder.Manifest(), c.conclude(nil, findings))
	taken.Whole, taken.Removed = len(gaps) == 0, removed
	return taken
}

// removeWorkspaces keeps nightly backups from filling etcd's own disk.
func (c *Client) removeWorkspaces(ctx context.Context, cluster *facts.Cluster) error {
	var group errgroup.Group
	group.SetLimit(c.observer.Forks)
	for _, h := range cluster.Hosts {
		group.Go(func() error {
			return host.NewWorkspace(c.observer.Conns[h.Name], cluster.Journal.Operation()).Delete(ctx)
		})
	}
	return group.Wait()
}

func never(*facts.Host) bool { return false }

func (c *Client) store() checks.Store {
	store := checks.Store{Dir: c.options.backupDir()}
	store.Free, store.FreeKnown = localfile.Free(absolute(store.Dir))
	return store
}

// folder is where the open operation's backups go.
func (c *Client) folder(cluster *facts.Cluster) (*backup.Folder, error) {
	identity, operation := c.identity(cluster), cluster.Journal.Operation()
	dir := filepath.Join(c.options.backupDir(), operation)
	if cluster.Journal.Kind() == backupOperation {
		dir += backup.Incomplete
	}
	folder, err := backup.Open(dir, operation, backup.Cluster{URL: identity.URL, CA: identity.CA})
	// A rollout archives only the nodes that it moves.
	if cluster.Journal.Kind() != journal.Update && len(folder.Manifest().Files) == 0 {
		var hosts []string
		for _, h := range c.settings.Hosts {
			hosts = append(hosts, h.Name)
		}
		folder.Expect(hosts)
	}
	if other := folder.Manifest().Cluster; err == nil && other.CA != identity.CA {
		err = diag.Findings{{
			Check: "backup-file", Severity: diag.Error, File: folder.Dir,
			Message: fmt.Sprintf("the folder holds the backups of another cluster, %s", other.URL), Fix: "choose another with --backup-dir",
		}}
	}
	return folder, err
}
