package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// UnfinishedRollback keeps an operation from building on hosts that are half way back. One that has left the inventory blocks nothing.
func UnfinishedRollback(cluster *facts.Cluster) diag.Findings {
	c := &Checker{}
	returning := slices.DeleteFunc(cluster.Journal.Hosts(journal.ReturnBegun), func(name string) bool {
		return !slices.ContainsFunc(cluster.Settings.Hosts, func(h *settings.Host) bool { return h.Name == name })
	})
	switch {
	case cluster.Journal.Rollback() != nil:
		c.Block("rollback", nil, "a rollback of "+cluster.Journal.Operation()+" was begun and is not finished", "finish it first: okdup rollback")
	case len(returning) > 0:
		c.Block("rollback", nil, "a rollback of "+Few(returning)+" was begun and is not finished", "finish it first: okdup rollback --limit "+strings.Join(returning, ","))
	}
	return c.findings
}

// StoredPackages finds the chosen nodes that lack a package which they are to go back to.
func StoredPackages(c *Checker) {
	for _, h := range c.ChosenNodes() {
		inspection := c.Inspections[h.Name]
		if missing := inspection.Unstored(steps.Outdated(h, inspection)); len(missing) > 0 {
			c.Block("rollback-packages", h, "these packages were not stored on the host: "+Few(missing.Builds()), c.storeByHand())
		}
	}
}

// OldBuildStored finds the chosen nodes that are past a build, and have no list of packages to go back to.
func OldBuildStored(build string) Check {
	return func(c *Checker) {
		for _, h := range c.ChosenNodes() {
			switch {
			case c.Inspections[h.Name].Before != nil || release.CompareBuilds(h.Build(), build) <= 0:
			case steps.KeptPackages(c.View, h):
				c.Block("rollback-packages", h, "the host no longer has the list of the packages that the update replaced",
					"restore "+host.NewWorkspace(nil, c.Journal.Operation()).PackageDir()+" from your own backups, or from a host that had the same packages")
			// The update found the host at that build, and so it stays.
			case slices.Contains(c.Journal.Known(), h.Name):
			default:
				c.Refuse("rollback-build", h, fmt.Sprintf("the host got %s outside the update, so it has no packages of %s to go back to", h.Build(), build),
					"let it keep its packages, with --skip-check rollback-build")
			}
		}
	}
}
