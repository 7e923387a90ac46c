package upgrade

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/localfile"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// chooseSnapshot sets what the rollback restores, if anything, and says what that loses.
func (r *rollback) chooseSnapshot(ctx context.Context, cluster *facts.Cluster) (losses, firm diag.Findings) {
	refuse := func(message, fix string) (diag.Findings, diag.Findings) {
		return nil, diag.Findings{{Check: "rollback-snapshot", Severity: diag.Error, Message: message, Fix: fix}}
	}
	r.restore = nil
	r.discard = discard{}
	log := cluster.Journal
	all, begun := log.Snapshots(), log.Rollback()
	var chosen *journal.Backup
	for i := range all {
		if r.snapshot == "" && all[i].BeforeMasters || r.snapshot != "" && all[i].Path == filepath.Base(r.snapshot) {
			chosen = &all[i]
		}
	}
	switch {
	case !r.whole:
		return r.idleConsent(), nil
	case len(all) == 0:
		return refuse("the upgrade "+log.Operation()+" has no snapshot to go back to", "if it stopped before its first snapshot, it has changed nothing; otherwise finish it with 'okdup apply'")
	case r.snapshot != "" && chosen == nil:
		return refuse("the upgrade has no snapshot named "+r.snapshot, "name one of those listed")
	case r.snapshot != "" && steps.Committed(log) && chosen.Path != begun.Backup.Path:
		return refuse("the rollback that is under way restores "+begun.Backup.Path, "finish it without --snapshot")
	case r.snapshot == "" && begun != nil:
		chosen = begun.Backup
	case r.snapshot == "" && cluster.MastersUntouched():
		chosen = nil
	case chosen == nil:
		return refuse("the upgrade has no snapshot from before a master changed", "finish it with 'okdup apply', or name a later one with --snapshot")
	}
	if chosen == nil {
		return r.idleConsent(), nil
	}
	if r.restore = (&steps.Restore{Backup: *chosen}); steps.Restored(cluster) == len(cluster.Members()) {
		return nil, nil
	}
	volumes, err := r.obtain(ctx, cluster)
	if damage, refused := errors.AsType[diag.Findings](err); refused {
		return nil, damage
	} else if err != nil {
		return refuse("there is no intact copy of "+chosen.Path+":\n"+err.Error(), "put one into the backup folder, or name another with --snapshot")
	}
	if losses, err = r.weighLoss(ctx, cluster, volumes); err != nil {
		return refuse(chosen.Path+" cannot be compared with the present: "+err.Error(), "name another with --snapshot")
	}
	return losses, nil
}

// obtain finds a copy of the snapshot on this machine, or fetches one, and reads it.
func (r *rollback) obtain(ctx context.Context, cluster *facts.Cluster) (volumes []string, err error) {
	file := r.restore.File
	folder, err := r.folder(cluster)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, path := range slices.Compact([]string{absolute(folder.Path(file)), r.restore.Local}) {
		if _, volumes, err = file.Read(path); err == nil {
			r.restore.Copy = path
			return volumes, nil
		}
		failures = append(failures, fmt.Errorf("%s: %s", path, localfile.Reason(err)))
	}
	for _, member := range cluster.Members() {
		_, err := folder.Add(file, func(w io.Writer) error { return r.observer.Conns[member.Name].Download(ctx, file.OnHost, w) })
		if err == nil {
			r.restore.Copy = folder.Path(file)
			_, volumes, err = file.Read(r.restore.Copy)
			return volumes, err
		} else if member.Name == file.Host || !errors.Is(err, os.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	return nil, errors.Join(failures...)
}
