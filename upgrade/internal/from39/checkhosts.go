package from39

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/envfile"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

func serviceOptions(c *checks.Checker) {
	lost := func(h *facts.Host, unit, fix string) {
		_, added := facts.SplitOptions(envfile.Parse(h.Files[facts.Sysconfig(unit)].Content).Get("OPTIONS"))
		if len(added) > 0 {
			c.Refuse("service-options", h, fmt.Sprintf("%s reads no OPTIONS, so %s would lose %s", release.V310.Name, facts.Sysconfig(unit), strings.Join(added, " ")), fix)
		}
	}
	for _, h := range nodesToConvert(c) {
		lost(h, h.NodeUnit(), "give the node's group the same setting as an edit, and take the flag out")
	}
	for _, h := range mastersToConvert(c) {
		for _, unit := range []string{h.APIUnit(), h.ControllersUnit()} {
			lost(h, unit, "put the same setting into "+facts.MasterConfig+", and take the flag out")
		}
	}
}
