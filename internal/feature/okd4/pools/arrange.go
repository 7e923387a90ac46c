package pools

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
)

const (
	rolePrefix = "node-role.kubernetes.io/"
	master     = "master"
	worker     = "worker"
	// A pool's name is also a label's value, and a number may be added to it.
	longestName = 58
)

type pool struct {
	name string
	// role names the label that selects its nodes.
	role    string
	kubelet kubelet
	// yields lists the roles of the pools that were split off, whose nodes have this pool's label too.
	yields []string
}

func (p *pool) builtIn() bool { return p.name == master || p.name == worker }

func newMember(profile nodegroup.Profile) *member {
	m := &member{Profile: profile}
	for _, key := range slices.Sorted(maps.Keys(profile.Labels)) {
		switch role, is := roleOf(key, profile.Labels[key]); {
		case !is:
		case role == master || role == "control-plane":
			m.master = true
		case role == "compute" || role == worker:
			m.compute = true
		default:
			m.roles = append(m.roles, role)
		}
	}
	return m
}

func roleOf(key, value string) (string, bool) {
	role, is := strings.CutPrefix(key, rolePrefix)
	return role, is && role != "" && !strings.EqualFold(value, "false")
}

// role is the one that decides the member's pool.
func (m *member) role() string {
	switch {
	case m.master:
		return master
	case len(m.roles) > 0:
		return m.roles[0]
	}
	return worker
}

// arrange gives each member its pool. A pool has one kubelet configuration, so members of one role that
// differ in theirs are split. The built-in pools come first.
func arrange(members []*member) ([]*pool, diag.Findings) {
	byRole, names := map[string][]*member{}, namer{master: true, worker: true, "compute": true, "control-plane": true}
	pools := []*pool{{name: master, role: master}, {name: worker, role: worker}}
	for _, m := range members {
		byRole[m.role()] = append(byRole[m.role()], m)
		for _, role := range m.roles {
			if !m.master && !slices.ContainsFunc(pools, func(p *pool) bool { return p.role == role }) {
				pools = append(pools, &pool{name: names.claim(role), role: role})
			}
		}
	}
	// A pool that is split off gets a role of its name, which must select no other nodes.
	for _, m := range members {
		for _, role := range m.roles {
			names[role] = true
		}
	}
	var findings diag.Findings
	for _, m := range members {
		findings = append(findings, m.checkRoles(pools)...)
	}
	for _, p := range slices.Clone(pools) {
		for i, alike := range variants(byRole[p.role]) {
			own := p
			if i == 0 {
				p.kubelet = alike[0].kubelet
			} else if p.name != master {
				name := names.claim(strings.TrimPrefix(alike[0].Group, "node-config-"))
				own = &pool{name: name, role: name, kubelet: alike[0].kubelet}
				pools, p.yields = append(pools, own), append(p.yields, name)
			}
			for _, m := range alike {
				m.pool = own
				findings = append(findings, m.checkSplit(p)...)
			}
		}
	}
	return pools, findings
}

// variants sorts members by their kubelet configuration. The one that most nodes have comes first, but that
// of the role's stock group before it.
func variants(members []*member) [][]*member {
	var sorted [][]*member
	index := map[string]int{}
	for _, m := range members {
		key := m.kubelet.String()
		if _, seen := index[key]; !seen {
			index[key], sorted = len(sorted), append(sorted, nil)
		}
		sorted[index[key]] = append(sorted[index[key]], m)
	}
	rank := func(alike []*member) (stock, hosts int) {
		for _, m := range alike {
			name := strings.TrimPrefix(m.Group, "node-config-")
			if hosts += len(m.Hosts); len(m.Hosts) > 0 && !m.master && (name == m.role() || name == "compute") {
				stock = 1
			}
		}
		return stock, hosts
	}
	slices.SortStableFunc(sorted, func(a, b []*member) int {
		stockA, hostsA := rank(a)
		stockB, hostsB := rank(b)
		return cmp.Or(stockB-stockA, hostsB-hostsA)
	})
	return sorted
}

func (m *member) checkRoles(pools []*pool) diag.Findings {
	var custom []string
	for _, p := range pools {
		if slices.Contains(m.roles, p.role) {
			custom = append(custom, p.name)
		}
	}
	switch {
	case len(custom) > 1:
		return m.about(checkOverlap, diag.Error,
			fmt.Sprintf("its nodes would land in %d custom pools, %s, and OKD 4 neither configures nor updates such a node", len(custom), strings.Join(custom, " and ")),
			"keep one of these role labels and make the others plain labels, such as "+m.roles[len(m.roles)-1]+"=true; or waive this, and give each node only one of them")
	case !m.master && !m.compute && len(custom) == 0:
		return m.about(checkNoRole, diag.Warning,
			"it has no role label, so its nodes would land in no pool. They are exported as workers, which on 4 take any pod",
			"to keep them apart, give the group a label such as "+rolePrefix+dnsLabel(strings.TrimPrefix(m.Group, "node-config-"))+"=true, and a taint")
	}
	return nil
}

// checkSplit takes the pool of the member's role.
func (m *member) checkSplit(p *pool) diag.Findings {
	differing := strings.Join(m.kubelet.differences(p.kubelet), ", ")
	switch {
	case differing == "":
		return nil
	case m.pool == p:
		return m.about(checkMasters, diag.Warning, "all masters share one pool, which has other values of "+differing+", so the group's are not exported",
			"give the masters the same settings, or edit the KubeletConfig master")
	}
	return m.about(checkSplit, diag.Info, fmt.Sprintf("it gets the pool %s, since it differs from the rest of the pool %s in %s", m.pool.name, p.name, differing),
		"none; for fewer pools, give the groups the same settings")
}

// namer holds the names that are taken.
type namer map[string]bool

func (taken namer) claim(wanted string) string {
	name := dnsLabel(wanted)
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", dnsLabel(wanted), n)
	}
	taken[name] = true
	return name
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func dnsLabel(text string) string {
	name := strings.TrimLeft(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), longestName)], "-"), "pool")
}
