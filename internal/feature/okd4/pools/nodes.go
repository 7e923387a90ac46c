package pools

import (
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
)

// instructions say what to do to each node, since a pool only selects nodes and sets nothing on them.
func (m *member) instructions(inv *inventory.Inventory) diag.Findings {
	labels := m.labels()
	findings := m.about(checkLabels, diag.Info, "its nodes belong in the pool "+m.pool.name+", with the labels "+strings.Join(labels, ", "),
		shellescape.QuoteCommand(append([]string{"oc", "label", "--overwrite", "node", "NODE"}, labels...)))
	if len(m.taints) > 0 {
		findings = append(findings, m.about(checkTaints, diag.Info, "its nodes have the taints "+strings.Join(m.taints, ", "),
			shellescape.QuoteCommand(append([]string{"oc", "adm", "taint", "--overwrite", "node", "NODE"}, m.taints...)))...)
	}
	if m.master && (m.compute || len(m.roles) > 0) {
		findings = append(findings, m.about(checkMasters, diag.Warning,
			"its masters have other roles too. On 4 they stay in the pool master, and take only pods that tolerate the masters' taint",
			`move that work to other nodes, or: oc patch schedulers.config.openshift.io cluster --type merge -p '{"spec":{"mastersSchedulable":true}}'`)...)
	}
	for _, name := range m.Hosts {
		const variable = "openshift_schedulable"
		host := inv.Host(name)
		findings = append(findings, m.hostLosses(host)...)
		if value, _ := host.Peek(variable); !m.master && slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(value.String())) {
			where := host.Where(variable)
			findings = append(findings, diag.Finding{Check: checkTaints, Severity: diag.Info, Host: name, File: where.File, Line: where.Line,
				Message: variable + " keeps pods off the node", Fix: "give it a NoSchedule taint; a cordon would end with its next update"})
		}
	}
	return findings
}

// labels are KEY=VALUE, the roles first. On 4 a role's label has no value.
func (m *member) labels() []string {
	var roles, others []string
	if m.master {
		roles = append(roles, master)
	}
	if !m.master || m.compute {
		roles = append(roles, worker)
	}
	if roles = append(roles, m.roles...); !slices.Contains(roles, m.pool.role) {
		roles = append(roles, m.pool.role)
	}
	for i, role := range roles {
		roles[i] = rolePrefix + role + "="
	}
	for _, key := range slices.Sorted(maps.Keys(m.Labels)) {
		if _, isRole := roleOf(key, m.Labels[key]); !isRole && !slices.Contains(roles, key+"=") {
			others = append(others, key+"="+m.Labels[key])
		}
	}
	return append(roles, others...)
}
