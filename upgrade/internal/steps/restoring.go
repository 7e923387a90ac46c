package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// RestoreBegun reports whether a rollback has begun to replace a member's data.
func RestoreBegun(j *journal.Journal) bool { return slices.Contains(j.Begun(), restoreEtcdName) }

// Unrestored lists the members that still have the data which a rollback discards.
func Unrestored(c *facts.Cluster) []*facts.Host {
	return c.Where(func(h *facts.Host) bool { return h.Etcd && !c.Journal.Has(journal.StepDone, restoreEtcdName, h.Name) })
}

// ReconciledSCCs reports whether the open operation has reset the stock security context constraints.
func ReconciledSCCs(j *journal.Journal) bool { return j.Has(journal.StepDone, reconcileSCCs.Name, "") }
