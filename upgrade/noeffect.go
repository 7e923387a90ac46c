package upgrade

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// ignored finds the flags that no operation would act on.
func (s *session) ignored(v *target.View) diag.Findings {
	findings := s.unreadVariables()
	switch {
	case s.options.Examples == "":
	case v.Release != release.Default:
		findings = append(findings, noEffect("--examples has no effect on a cluster at "+v.Release.Name, "load the templates with openshift-ansible"))
	case len(s.settings.AddOns.TemplateFolders) == 0:
		findings = append(findings, noEffect("--examples has no effect, since the inventory switches the default templates off", "see openshift_install_examples"))
	}
	return findings
}

// unreadVariables passes over an inventory with Ansible tasks, which may read any variable.
func (s *session) unreadVariables() diag.Findings {
	names := s.inventory.UnaskedExtraVars()
	if len(names) == 0 || slices.ContainsFunc(s.settings.Hosts, (*settings.Host).NeedsAnsible) {
		return nil
	}
	return diag.Findings{noEffect("-e sets what okdup does not read: "+strings.Join(names, ", "), "check the spelling; the manual's from-ansible page lists the variables")}
}

func noEffect(message, fix string) diag.Finding {
	return diag.Finding{Check: checks.NoEffect, Severity: diag.Warning, Message: message, Fix: fix}
}

// tellIgnored is for a run with nothing to change, which shows no plan.
func (r *run) tellIgnored(findings diag.Findings) {
	var distinct diag.Findings
	hosts := map[string]int{}
	for _, f := range findings {
		if f.Check != checks.NoEffect && f.Check != checks.GroupLeft {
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
