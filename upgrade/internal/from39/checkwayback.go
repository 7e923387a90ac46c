package from39

import (
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

func leftBeforehand(c *checks.Checker) {
	var left []string
	for _, h := range c.Where(func(h *facts.Host) bool { return leftWithoutOkdup(c, h) }) {
		left = append(left, h.Name)
	}
	early := slices.ContainsFunc(c.Journal.Snapshots(), func(snapshot journal.Backup) bool { return snapshot.BeforeMasters })
	var message string
	switch {
	case len(left) > 0:
		message = checks.Few(left) + " had left " + release.V39.Name + " before okdup could store the old files and packages, and cannot be rolled back"
		if !early && !c.MastersUntouched() {
			message += "; nor can the cluster, since okdup has no etcd snapshot from before a master changed"
		}
	case !early && !c.MastersUntouched():
		message = "the cluster cannot be rolled back, since okdup has no etcd snapshot from before a master changed"
	default:
		return
	}
	// Where the journal is lost, the saved constraints still show that okdup began the upgrade.
	if c.Journal.Operation() != "" || c.FirstMaster().Files[facts.SavedSCCs].Exists() {
		c.Warn(checks.WayBack, nil, message, "none: finish the upgrade, and keep your own backups")
		return
	}
	c.Refuse(checks.WayBack, nil, message,
		"where only the packages were updated, put "+release.V39.Name+"'s back; otherwise make sure of your own backups, and go on with --skip-check "+checks.WayBack)
}

func leftWithoutOkdup(c *checks.Checker, h *facts.Host) bool {
	return !Untouched(h) && c.Inspections[h.Name].Before == nil
}

func originalsLost(c *checks.Checker) {
	for _, h := range c.Nodes() {
		if len(c.Inspections[h.Name].Lost)+len(c.Inspections[h.Name].Altered) > 0 {
			originalsKept(c, diag.Warning, checks.WayBack, h)
		}
	}
}
