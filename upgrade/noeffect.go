package upgrade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// unheeded finds what the request and the inventory ask for, and the surveyed work does not do.
func (c *Client) unheeded(s *survey) diag.Findings {
	in := c.checkInput(s.cluster, s.job.Chosen)
	findings := slices.Concat(checks.Unheeded(in), checks.UnheededSwitches(in, c.inventory), c.unreadVariables())
	switch {
	case c.options.Examples == "":
	case s.cluster.AtLast():
		findings = append(findings, noEffect("--examples has no effect on a cluster at "+settings.Last, "load the templates with openshift-ansible"))
	case len(c.settings.AddOns.TemplateFolders) == 0:
		findings = append(findings, noEffect("--examples has no effect, since the inventory switches the default templates off", "see openshift_install_examples"))
	}
	return findings
}

// unreadVariables passes over an inventory with Ansible tasks, which may read any variable.
func (c *Client) unreadVariables() diag.Findings {
	names := c.inventory.UnaskedExtraVars()
	if len(names) == 0 || slices.ContainsFunc(c.settings.Hosts, (*settings.Host).NeedsAnsible) {
		return nil
	}
	return diag.Findings{noEffect("-e sets what okdup does not read: "+strings.Join(names, ", "), "check the spelling; the manual's from-ansible page lists the variables")}
}

func noEffect(message, fix string) diag.Finding {
	return diag.Finding{Check: checks.NoEffect, Severity: diag.Warning, Message: message, Fix: fix}
}

// unrunHooks reports the hooks of the hosts that a rollback changes.
func (s *survey) unrunHooks() diag.Findings {
	changed := map[string]bool{}
	for _, work := range s.work {
		changed[work.Host] = true
	}
	return checks.UnrunHooks(s.cluster.Where(func(h *facts.Host) bool { return changed[h.Name] }), "a rollback")
}

// tellUnheeded is for a run with nothing to change, which shows no plan.
func (r *run) tellUnheeded(findings diag.Findings) {
	var distinct diag.Findings
	hosts := map[string]int{}
	for _, f := range findings {
		if f.Check != checks.NoEffect {
			continue
		}
		if hosts[f.Message] == 0 {
			distinct = append(distinct, f)
		}
		hosts[f.Message]++
	}
	for _, f := range distinct {
		if n := hosts[f.Message]; n > 1 {
			f.Host, f.Message = "", fmt.Sprintf("%s (on %d hosts)", f.Message, n)
		}
		r.emit(diag.Event{Type: diag.Notice, Host: f.Host, Message: "warning [" + f.Check + "] " + f.Message + "\nfix: " + f.Fix})
	}
}
