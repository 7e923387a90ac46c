package from39

import (
	"fmt"
	"strings"

	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

func masterConfig(c *checks.Checker) {
	for _, h := range mastersToConvert(c) {
		text := func(key string) string { return h.ControlPlane.Config.Text(yamledit.At(key)) }
		if !h.Files[facts.ServiceSigner].Exists() {
			c.Warn("service-signer", h, facts.ServiceSigner+" is missing, and okdup does not create it", "create it with: oc adm ca create-signer-cert")
		}
		if len(h.ControlPlane.Config.Strings(yamledit.At("admissionConfig.pluginOrderOverride")))+
			len(h.ControlPlane.Config.Strings(yamledit.At("kubernetesMasterConfig.admissionConfig.pluginOrderOverride"))) > 0 {
			c.Warn("admission-order", h, facts.MasterConfig+" has a pluginOrderOverride, which stays, and keeps out every admission plug-in that it does not list",
				"remove it, and switch plug-ins on or off under admissionConfig.pluginConfig")
		}
		if wanted, live := c.Settings.DefaultNodeSelector, text("projectConfig.defaultNodeSelector"); wanted != "" && wanted != live {
			c.Warn("default-selector", h, fmt.Sprintf("osm_default_node_selector is %q, but the master has %q, which stays", wanted, live),
				"make the inventory agree, or change projectConfig.defaultNodeSelector after the upgrade")
		}
	}
}

// masterFiles covers the files that a master reads today and that its pods would not see.
func masterFiles(c *checks.Checker) {
	for _, h := range mastersToConvert(c) {
		for _, move := range h.Moves() {
			if move.To == "" {
				c.Refuse("master-files", h, fmt.Sprintf("%s names %s, which the master's pods will not see and which okdup cannot copy", move.Key, move.Path),
					"move it into "+facts.MasterDir+", and change the key to match")
				continue
			}
			c.Warn("master-files", h, fmt.Sprintf("the master's pods will not see %s, so %s will name a copy, %s", move.Path, move.Key, move.To),
				"from then on, keep the copy up to date")
		}
		if now, after := h.ControlPlane.Config.Text(facts.AuditLogKey), h.ControlPlane.AuditLog(); now != after {
			c.Warn("audit-log", h, fmt.Sprintf("the audit log moves from %s to %s, which the API's pod can write", now, after), "point whatever collects it at the new place")
		}
	}
}

func sccDrift(c *checks.Checker) {
	// 3.10's client finds differences in any 3.9 cluster.
	if !c.Settings.RejectSCCChanges || c.FirstMaster().HasPackagesOf(c.Release) || len(mastersToConvert(c)) == 0 {
		return
	}
	const look = "oc adm policy reconcile-sccs --additive-only=true"
	if c.SCCs.Err != nil {
		c.Refuse("scc-drift", nil, "the security context constraints could not be compared: "+c.SCCs.Err.Error(), "make this work on the first master: "+look)
	} else if len(c.SCCs.Differing) > 0 {
		message := "the upgrade would undo changes to these stock security context constraints: " + strings.Join(c.SCCs.Differing, ", ")
		c.Refuse("scc-drift", nil, strings.Join(append([]string{message}, c.SCCs.Changes...), "\n  "),
			"move the changes into constraints of your own, then run '"+look+" --confirm'; or give them up with --skip-check scc-drift")
	}
}
