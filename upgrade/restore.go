package upgrade

import (
	"context"

	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/restore"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// RestoreOptions shape one run of Restore.
type RestoreOptions struct {
	RunOptions
	// Backup is a backup's folder, or one snapshot. If it is empty, the newest member's own data is restored.
	Backup string
	// DiscardWrites is as in RollbackOptions.
	DiscardWrites bool
}

func (o RestoreOptions) command() (cmd command, err error) {
	cmd = command{kind: operation.Restore, rollback: RollbackOptions{DiscardWrites: o.DiscardWrites}}
	if o.Backup != "" {
		cmd.source, err = restore.FromBackup(o.Backup)
	}
	return cmd, err
}

// PlanRestore is Plan for what Restore would do.
func (c *Client) PlanRestore(ctx context.Context, options RestoreOptions) (*Plan, error) {
	cmd, err := options.command()
	if err != nil {
		return nil, err
	}
	return c.planOf(ctx, cmd)
}

// Restore replaces the data of every etcd member, and restarts the cluster on it. Its results are as Rollback's.
func (c *Client) Restore(ctx context.Context, options RestoreOptions) (*Outcome, error) {
	cmd, err := options.command()
	if err != nil {
		return &Outcome{}, err
	}
	return c.newRun(cmd, options.RunOptions).toEnd(ctx, "restore")
}

// sourceFor compares the members only if their data is wanted, and no earlier run has chosen among them.
func (s *session) sourceFor(ctx context.Context, cmd command, cluster *facts.Cluster) *steps.Source {
	if cmd.kind != operation.Restore || cmd.source != nil {
		return cmd.source
	}
	if cluster.NeedsNoSurvivor() || operation.ResumesFromMember(cluster) {
		return &steps.Source{FromMember: true}
	}
	source := restore.FromMember(ctx, s.observer, cluster, absolute(s.options.backupDir()))
	s.scratch = append(s.scratch, source.Local)
	return source
}

// savedControlPlane reads, for each master and member that is lost, its newest archive among the cluster's backups.
func (s *session) savedControlPlane(cluster *facts.Cluster) map[string]facts.Saved {
	saved := map[string]facts.Saved{}
	for _, h := range cluster.LostControlPlane() {
		path, files := backup.NewestArchive(s.options.backupDir(), s.identity(cluster).CA, h.Name, facts.WorthSaving)
		saved[h.Name] = facts.Saved{Archive: path, Files: files}
	}
	return saved
}
