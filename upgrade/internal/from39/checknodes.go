package from39

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// bootstrapping finds the nodes that bootstrap at 3.9. They would pass for half converted, and so be neither held nor
// stopped. Leaving one out does not keep 3.10's pods off it, so that only lets an upgrade finish.
func bootstrapping(c *checks.Checker) {
	begun := !c.MastersUntouched()
	for _, h := range c.Nodes() {
		if !bootstraps(h) {
			continue
		}
		severity, fix := diag.Error, checks.UseAnsible
		switch {
		case begun && h.Worker() && !c.Chosen(h):
			severity, fix = diag.Warning, "replace the host after the upgrade"
		case begun && h.Worker():
			fix = "finish the upgrade with --limit 'all:!" + h.Name + "', and then replace the host"
		case begun:
			fix = "go back with 'okdup rollback', and " + checks.UseAnsible
		case h.Worker():
			fix = "take the host out of the inventory, which leaves its Node at 3.9, and replace it after the upgrade; or " + checks.UseAnsible
		}
		c.Add(severity, "unsupported-bootstrap", h, fmt.Sprintf("the 3.9 node fetches its configuration from the masters (--bootstrap-config-name in its unit, or BOOTSTRAP_CONFIG_NAME in %s), "+
			"and okdup cannot convert such a node", facts.Sysconfig(h.NodeUnit())), fix)
	}
}
