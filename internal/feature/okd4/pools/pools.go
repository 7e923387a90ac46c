// Package pools turns the node groups of OKD 3 into OKD 4's MachineConfigPools and KubeletConfigs, and
// reports whatever those cannot hold. It does no I/O.
package pools

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup"
)

const (
	checkSetting = "pool-setting"
	checkOverlap = "pool-overlap"
	checkNoRole  = "pool-no-role"
	checkSplit   = "pool-split"
	checkMasters = "pool-masters"
	checkLabels  = "pool-labels"
	checkTaints  = "pool-taints"
)

// Export reads an inventory of any 3.x release. The List is nil only if it has no groups to work from.
func Export(inv *inventory.Inventory) (*List, diag.Findings) {
	profiles, findings := nodegroup.Profiles(inv)
	findings = relevant(append(inv.Conceal(findings), inv.Findings()...))
	if profiles == nil {
		return nil, findings
	}
	var own diag.Findings
	members := make([]*member, len(profiles))
	for i, profile := range profiles {
		members[i] = newMember(profile)
		own = append(own, members[i].convert()...)
	}
	pools, more := arrange(members)
	own = append(withoutEchoes(own), more...)
	for _, m := range members {
		own = append(own, m.instructions(inv)...)
	}
	return manifests(pools), append(findings, inv.Conceal(own)...)
}

// relevant lets no mistake stop the export that cannot change it: no image and no host's name is in a manifest,
// and each flag is judged again for OKD 4. No 3.x node gets the result, so the other errors can be waived.
func relevant(findings diag.Findings) diag.Findings {
	for i, f := range findings {
		if f.Severity == diag.Error && (strings.HasPrefix(f.Message, "oreg_url") || f.Check == "placeholder" && strings.HasPrefix(f.Message, "the host name")) {
			findings[i].Severity = diag.Warning
		}
		if f.Check == "node-config-flag" {
			findings[i].Severity = diag.Warning
		}
		findings[i].Blocking = false
	}
	return findings
}

// withoutEchoes drops what is said of an unused group and of some host alike.
func withoutEchoes(findings diag.Findings) diag.Findings {
	said := map[string]bool{}
	for _, f := range findings {
		said[f.Message] = true
	}
	return slices.DeleteFunc(findings, func(f diag.Finding) bool {
		_, rest, _ := strings.Cut(f.Message, ": ")
		return f.Host == "" && said[rest]
	})
}

// member is the nodes of one profile, on their way into a pool.
type member struct {
	nodegroup.Profile
	master, compute bool
	// roles are the others that its labels name, sorted.
	roles   []string
	kubelet kubelet
	taints  []string
	pool    *pool
}

// say is one finding for each of the member's hosts, which the text report folds.
func (m *member) say(check string, severity diag.Severity, where inventory.Position, message, fix string) diag.Findings {
	f := diag.Finding{Check: check, Severity: severity, File: where.File, Line: where.Line, Message: message, Fix: fix}
	if len(m.Hosts) == 0 {
		if !strings.HasPrefix(message, "group ") {
			f.Message = "group " + m.Group + ": " + message
		}
		return diag.Findings{f}
	}
	findings := make(diag.Findings, len(m.Hosts))
	for i, host := range m.Hosts {
		f.Host = host
		findings[i] = f
	}
	return findings
}

// about is a finding on the member's group. An info has no place: nodes without a group each have a line of
// their own, and would not be folded.
func (m *member) about(check string, severity diag.Severity, message, fix string) diag.Findings {
	where := m.Where
	if severity == diag.Info {
		where = inventory.Position{}
	}
	return m.say(check, severity, where, "group "+m.Group+": "+message, fix)
}
