package steps

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// Restore is the snapshot that etcd is brought back to.
type Restore struct {
	journal.Backup
	// Copy is the path of a verified copy on the operator's machine.
	Copy string
	// FromMember is set if it is a copy of a member's own database.
	FromMember bool
	// AsItRuns is set if each member stays the pod or the service that it is. A rollback has made services of them.
	AsItRuns bool
}

// Source is what "okdup restore" brings back.
type Source struct {
	journal.Backup
	// Cluster is zero unless a manifest says whose snapshot it is.
	Cluster  backup.Cluster
	Contents facts.Contents
	// With FromMember, Survivors is keyed by host, and the Contents are not read.
	FromMember bool
	Survivors  map[string]Survivor
}

// Survivor is how far a member's database has come, or why it cannot be read.
type Survivor struct {
	Revision int64
	Err      error
}

// Restored counts the members whose data a rollback has replaced.
func Restored(c *facts.Cluster) int {
	return len(c.Where(func(h *facts.Host) bool { return c.Journal.Has(journal.StepDone, restoreEtcdName, h.Name) }))
}

// Restoring reports whether some member is still to get the snapshot.
func (in Input) Restoring() bool {
	return in.Restore != nil && Restored(in.Cluster) < len(in.Members())
}

var StageSnapshot = Step{Name: "stage-snapshot", Title: "Give each member a verified copy of the snapshot", Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		if !in.Restoring() {
			return nil, nil
		}
		return []change.Change{change.StageSnapshot{File: in.Restore.File, Local: in.Restore.Copy}}, nil
	},
}

var RestoreEtcd = Step{Name: restoreEtcdName, Title: "Restore etcd from the snapshot", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.StepDone || in.Restore == nil {
			return nil, nil
		}
		// ETCD_INITIAL_CLUSTER is stale wherever members were added later.
		var peers []string
		for _, h := range in.Members() {
			for url := range strings.SplitSeq(h.Member.PeerURLs(), ",") {
				peers = append(peers, h.Member.Name()+"="+url)
			}
		}
		return []change.Change{change.RestoreEtcd{File: in.Restore.File, Peers: strings.Join(peers, ","), AsItRuns: in.Restore.AsItRuns}}, nil
	},
}

const restoreEtcdName = "restore-etcd"

// RestoreBegun reports whether a rollback has begun to replace a member's data.
func RestoreBegun(j journal.State) bool { return slices.Contains(j.Begun(), restoreEtcdName) }

// Unrestored lists the members that still have the data which a rollback discards.
func Unrestored(c *facts.Cluster) []*facts.Host {
	return c.Where(func(h *facts.Host) bool { return h.Etcd && !c.Journal.Has(journal.StepDone, restoreEtcdName, h.Name) })
}
