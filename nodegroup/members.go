package nodegroup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/suggest"
	"github.com/okdup/okdup/inventory"
)

// assign puts each node in its group.
func (s *Set) assign(inv *inventory.Inventory) diag.Findings {
	var findings diag.Findings
	report := func(host *inventory.Host, check string, severity diag.Severity, where inventory.Position, message, fix string) {
		f := finding(check, severity, where, message, fix)
		f.Host = host.Name
		findings = append(findings, f)
	}
	nodes := inv.Hosts("nodes")
	for _, master := range inv.Hosts("masters") {
		if !master.InGroup("nodes") {
			report(master, checkMembership, diag.Error, master.Position,
				"the master is not in [nodes], and in "+release.Default.Name+" its kubelet runs the control plane",
				"add it to [nodes] with "+s.likelyGroup(master, len(nodes) == 0))
		}
	}
	// The advice for an unknown group is worked out once, since thousands of hosts may name the same one.
	fixes := map[string]string{}
	mastersHaveGroup := slices.ContainsFunc(s.groups, func(g *group) bool { return g.has(masterLabel) })
	for _, host := range nodes {
		value, unreadable := read(host, groupNameVariable)
		name, where := value.Written(), host.Where(groupNameVariable)
		g := s.byName[name]
		switch {
		case unreadable != nil:
			findings = append(findings, unreadable...)
		case !value.Truth():
			report(host, checkMembership, diag.Error, cmp.Or(where, host.Position),
				groupNameVariable+" is not set, and every "+release.Default.Name+" node takes its configuration and labels from a group",
				"run 'okdup groups suggest' for groups that keep each node's labels and settings, or add to the host's line "+s.likelyGroup(host, len(nodes) == 1))
		case len(s.groups) == 0:
			// Without the definitions there is nothing to compare the name with.
		case g == nil:
			if fixes[name] == "" {
				fixes[name] = s.unknownGroupFix(name)
			}
			report(host, checkMembership, diag.Error, where, fmt.Sprintf("%s is %q, but no group has that name", groupNameVariable, name), fixes[name])
		default:
			s.groupOf[host.Name], g.hosts = name, append(g.hosts, host.Name)
			if isMaster := host.InGroup("masters"); isMaster && !g.has(masterLabel) && mastersHaveGroup {
				report(host, checkRole, diag.Warning, where, fmt.Sprintf("the host is a master, but its group %s lacks the label %s", name, masterLabel), "set "+s.likelyGroup(host, len(nodes) == 1))
			} else if !isMaster && g.has(masterLabel) {
				report(host, checkRole, diag.Warning, where, fmt.Sprintf("the host is not a master, but its group %s has the label %s", name, masterLabel), "put it in a group without that label")
			}
		}
	}
	// A host that is still to join holds nothing up. Its addition is refused if it has no group.
	for _, host := range inv.Hosts("new_nodes") {
		if !host.InGroup("nodes") {
			s.groupOf[host.Name] = host.String(groupNameVariable, "")
		}
	}
	return findings
}

func (s *Set) unknownGroupFix(name string) string {
	before, _, _ := strings.Cut(name, "#")
	meant := suggest.Closest(strings.TrimSpace(before), s.Names())
	if s.byName["node-config-"+name] != nil {
		meant = "node-config-" + name
	}
	if meant != "" {
		return fmt.Sprintf("did you mean %s=%s?", groupNameVariable, meant)
	}
	names := s.Names()
	if len(names) > 12 {
		names = append(names[:12], "...")
	}
	return fmt.Sprintf("define it in %s, or use one of %s", groupsVariable, strings.Join(names, ", "))
}

// likelyGroup is the assignment to offer for a host: the first group with the roles that it had in 3.9.
func (s *Set) likelyGroup(host *inventory.Host, alone bool) string {
	labels, _ := host.Peek(labelsVariable)
	isMaster := host.InGroup("masters")
	isInfra := slices.ContainsFunc(spelledLabels(labels), func(label string) bool { return strings.HasSuffix(label, "=infra") || label == infraLabel })
	// The roles are in order of importance, and the last ones are given up if no group has them all.
	var roles []string
	if isMaster {
		roles = append(roles, masterLabel)
	}
	if isInfra || alone {
		roles = append(roles, infraLabel)
	}
	if len(roles) == 0 || alone {
		roles = append(roles, computeLabel)
	}
	for ; len(roles) > 0; roles = roles[:len(roles)-1] {
		for _, g := range s.groups {
			if g.has(masterLabel) == isMaster && !slices.ContainsFunc(roles, func(role string) bool { return !g.has(role) }) {
				return groupNameVariable + "=" + g.name
			}
		}
	}
	return groupNameVariable + "=GROUP"
}
