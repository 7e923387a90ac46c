package upgrade

import (
	"context"

	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/restore"
)

// RollbackOptions shape one run of Rollback.
type RollbackOptions struct {
	RunOptions
	// Snapshot is the file name of one of the upgrade's snapshots. If empty, it is the last one from
	// before any master changed.
	Snapshot string
	// To is the release or build that the rollback has to lead to. It is needed for any step back but the first.
	To string
	// DiscardWrites lets the restore of etcd drop what people wrote since the snapshot, as far as the plan lists it.
	DiscardWrites bool
	// PaceGiven is true if MaxUnavailable was given for this rollback, and not taken over from an earlier run.
	PaceGiven bool
	// Planned is the plan that was saved last, or nil. If it is an update that has not begun, what came before is not undone.
	Planned *Plan
}

// WayBack is the part of the Plan of a rollback or a restore that no other has.
type WayBack struct {
	// Operation is the one that is undone. It is empty for a restore.
	Operation string `json:"operation"`
	// Snapshots lists the etcd snapshots that could be restored.
	Snapshots []BackupFile `json:"snapshots"`
	// Restores is the path of the snapshot to restore. It is absent if etcd is left alone.
	Restores string `json:"restores,omitempty"`
	// Loss is absent if the restore discards nothing that people wrote.
	Loss *Loss `json:"loss,omitempty"`
}

// Loss is what people wrote since the snapshot that a rollback restores, and LostObject one of those writes.
type (
	Loss       = restore.Loss
	LostObject = restore.LostObject
)

// Rollback takes the latest operation back, finished or not. With a Limit that names no master, it returns those
// workers from an upgrade and leaves etcd alone. The Outcome is never nil. An error that is a diag.Findings means
// that nothing was changed.
func (c *Client) Rollback(ctx context.Context, options RollbackOptions) (*Outcome, error) {
	return c.newRun(command{kind: operation.Rollback, rollback: options}, options.RunOptions).toEnd(ctx, "rollback")
}
