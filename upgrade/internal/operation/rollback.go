package operation

import (
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// This file has what the rollbacks share.

// rollbackBegun keeps "okdup apply" from building on hosts that are half way back.
func rollbackBegun(v *target.View) []journal.Entry {
	if v.Journal.Rollback() != nil {
		return nil
	}
	return []journal.Entry{{Event: journal.RollbackBegun}}
}

// endWithUnlisted keeps a rollback open for the nodes that the inventory lacks.
func endWithUnlisted(complete bool, unlisted []string) Ending {
	if len(unlisted) > 0 {
		return Ending{Unlisted: unlisted}
	}
	if !complete {
		return Ending{}
	}
	return Ending{Entries: []journal.Entry{{Event: journal.RolledBack}}, Complete: true}
}

// limitedFollower passes over a worker that is still to be upgraded, and so had no part in a later operation.
func (r Request) limitedFollower(h *facts.Host) bool {
	return r.limited(h) && (!h.Worker() || h.ConfigMapName() != "")
}

func always(*target.View) bool { return true }

var hooksDoNotRun = checks.UnrunHooks("a rollback")

func selectorIgnored(c *checks.Checker) {
	if c.Settings.Rollout.Selector != nil {
		c.Warn(checks.NoEffect, nil, "openshift_upgrade_nodes_label does not narrow a rollback", "use --limit")
	}
}
