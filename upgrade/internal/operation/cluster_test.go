package operation

import (
	"strings"
	"testing"

	backups "github.com/okdup/okdup/upgrade/internal/backup"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/facts/factstest"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

const (
	build39  = "3.9.0"
	build310 = "3.10.0"
	newer310 = "3.10.1"
)

// testCluster has m1, w1 and w2 at these versions. Each line of its journal is "OPERATION EVENT [HOST [NAME]]".
func testCluster(t *testing.T, versions [3]string, lines ...string) *facts.Cluster {
	t.Helper()
	c := factstest.Cluster(t, versions[0], "m1", "w1", "w2")
	for i, h := range c.Hosts {
		c.Hosts[i] = factstest.Host(t, h.Host, versions[i])
	}
	return c.WithJournal(testJournal(t, lines)).WithAPI(c.API, nil)
}

// testJournal gives the entries what each kind of operation stores in them.
func testJournal(t *testing.T, lines []string) journal.State {
	t.Helper()
	return factstest.Journal(t, func(entry *journal.Entry) {
		switch {
		case entry.Event == journal.Opened && strings.HasPrefix(entry.Operation, "zstream"):
			entry.From, entry.To, entry.Images = build310, newer310, &journal.Images{Tag: "v" + newer310}
		case entry.Event == journal.BackedUp, entry.Event == journal.RollbackBegun && (strings.HasPrefix(entry.Operation, "upgrade") || strings.HasPrefix(entry.Operation, "restore")):
			entry.Backup = &journal.Backup{File: backups.File{Kind: backups.Snapshot, Path: "etcd.db", BeforeMasters: true}}
		case entry.Event == journal.GroupsSaved:
			entry.Groups = &journal.SavedGroups{Hosts: map[string]string{"w1": "node-config-infra"}}
		}
	}, lines...)
}
