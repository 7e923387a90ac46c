package operation

import (
	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// backup saves etcd and each host's configuration, in whatever state the cluster is. It changes nothing, and so has no undo.
func backup(c *facts.Cluster, r Request) *Operation {
	return &Operation{
		View:   target.Present(c).On(c.WithJournal(journal.State{})),
		Chosen: r.limited,
		Stages: fixed([]steps.Stage{
			steps.OnCluster(steps.BackingUp, steps.SnapshotEtcd),
			steps.AllAtOnce(steps.BackingUp, "archive-config", steps.EveryHost, steps.ArchiveAll),
		}),
		Rules:  engine.Rules{WithoutAPI: true},
		Record: Record{Name: "backup", Unwritten: true, ArchivesAll: true},
	}
}
