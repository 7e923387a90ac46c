package upgrade

import (
	"cmp"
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
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/target"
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

// BackupOptions shape one run of Backup.
type BackupOptions struct {
	// Events is called for one event at a time. It may be nil.
	Events func(diag.Event)
	// Keep, unless it is 0, deletes the cluster's backups beyond the newest so many, and the newest so many whole ones.
	Keep int
}

// Backup saves etcd and the configuration of every host that answers, into a new folder. It takes
// no lock, and leaves nothing on the hosts. An error that is a diag.Findings means that it did not start.
func (c *Client) Backup(ctx context.Context, options BackupOptions) (*Backup, error) {
	r := c.newRun(command{kind: operation.Backup}, RunOptions{Events: options.Events})
	defer r.close()
	err := r.drive(ctx)
	if r.folder == nil {
		return nil, cmp.Or(err, errors.New("--limit leaves nothing to back up"))
	}
	err = errors.Join(err, r.removeWorkspaces(context.WithoutCancel(ctx), r.view.Cluster))
	r.emit(diag.Event{Type: diag.RunFinished, Message: r.outcome.Operation})
	if errors.Is(err, context.Canceled) {
		return nil, err
	}
	missing := r.last.unread
	if len(r.last.view.HealthyMembers()) == 0 {
		missing = append(missing, diag.Finding{Check: "snapshot", Severity: diag.Error, Message: "no etcd member is healthy, so the backup has no snapshot", Fix: "repair etcd, or copy its data folder"})
	}
	if err != nil {
		missing = append(missing, diag.Finding{Check: "backup", Severity: diag.Error, Message: err.Error(), Fix: "mend that, and back up again"})
	}
	return r.finishBackup(r.folder, slices.Concat(r.last.Findings, missing), options.Keep), nil
}

// finishBackup names the folder for what it holds, and rotates the older ones.
func (s *session) finishBackup(folder *backup.Folder, findings diag.Findings, keep int) *Backup {
	fail := func(message string, err error) {
		findings = append(findings, diag.Finding{Check: "backup", Severity: diag.Error, Message: message + ": " + err.Error(), Fix: "see that okdup may write to " + s.options.backupDir()})
	}
	gaps := folder.Manifest().Gaps(folder.Dir)
	for _, gap := range gaps {
		if s.limit != nil && !s.limit[gap.Host] {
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
	taken := newBackup(folder.Dir, folder.Manifest(), s.applyWaivers(findings.Block()))
	taken.Whole, taken.Removed = len(gaps) == 0, removed
	return taken
}

// removeWorkspaces keeps nightly backups from filling etcd's own disk.
func (s *session) removeWorkspaces(ctx context.Context, cluster *facts.Cluster) error {
	var group errgroup.Group
	group.SetLimit(s.observer.Forks)
	for _, h := range cluster.Hosts {
		group.Go(func() error {
			return host.NewWorkspace(s.observer.Conns[h.Name], cluster.Journal.Operation()).Delete(ctx)
		})
	}
	return group.Wait()
}

func (s *session) store() checks.Store {
	store := checks.Store{Dir: s.options.backupDir()}
	store.Free, store.FreeKnown = localfile.Free(absolute(store.Dir))
	return store
}

// openFolder is where an operation's backups go.
func (s *session) openFolder(op *operation.Operation, v *target.View) (*backup.Folder, error) {
	identity, id := s.identity(v.Cluster), v.Journal.Operation()
	dir := filepath.Join(s.options.backupDir(), id)
	// No journal tells whether such a backup was finished, so its name does.
	if op.Record.Unwritten {
		dir += backup.Incomplete
	}
	folder, err := backup.Open(dir, id, backup.Cluster{URL: identity.URL, CA: identity.CA})
	if err != nil {
		return nil, err
	}
	if other := folder.Manifest().Cluster; other.CA != identity.CA {
		return nil, diag.Findings{{
			Check: "backup-file", Severity: diag.Error, File: folder.Dir,
			Message: fmt.Sprintf("the folder holds the backups of another cluster, %s", other.URL), Fix: "choose another with --backup-dir",
		}}
	}
	if op.Record.ArchivesAll && len(folder.Manifest().Files) == 0 {
		var hosts []string
		for _, h := range s.settings.Hosts {
			hosts = append(hosts, h.Name)
		}
		// A backup without a lost master must not rotate out the last one that has its files.
		for _, h := range v.LostControlPlane() {
			hosts = append(hosts, h.Name)
		}
		folder.Expect(hosts)
	}
	return folder, nil
}
