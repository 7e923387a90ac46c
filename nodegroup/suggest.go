package nodegroup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

// Suggestion is the fewest groups that keep every node's labels and settings.
type Suggestion struct {
	Groups []Suggested
	// Secrets are the credentials among the groups' settings.
	Secrets []string

	master *inventory.Host
	// definitions and quota are the values for their variables, or None where the present one will do.
	definitions, quota inventory.Value
}

// Suggested is one group of a Suggestion.
type Suggested struct {
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
	// Settings are the keys that its edits set.
	Settings []string `json:"settings"`
	Hosts    []string `json:"hosts"`
}

// member is a node that needs a group.
type member struct {
	host *inventory.Host
	node Node
	live bool
	// own is the group that it has already, or nil.
	own      *group
	labels   map[string]string
	settings pyvalue.Value
}

// Suggest finds groups for the hosts of [nodes] and [new_nodes]. A host that nodes lacks is taken to
// be as its 3.9 variables say. A node stays in a group that keeps all it has. The findings hold an
// error if the inventory does not allow a suggestion.
func Suggest(inv *inventory.Inventory, live Live, nodes map[string]Node) (Suggestion, diag.Findings) {
	s, findings := Load(inv, ReleaseOf(inv))
	if s == nil {
		return Suggestion{}, findings
	}
	// The inventory is judged for its own release, and compared with the nodes as the conversion will render it.
	s, _ = Load(inv, release.Default)
	// Who is in which group, and which group has which role, is about to be settled.
	findings = slices.DeleteFunc(findings, func(f diag.Finding) bool {
		return f.Severity != diag.Error || f.Check == checkRole || f.Check == checkMembership && inv.Host(f.Host).InGroup("nodes")
	})
	members, more := s.members(inv, live, nodes)
	if findings = append(findings, more...); findings.Err() != nil {
		return Suggestion{}, findings.Sorted()
	}
	giveRoles(inv.Hosts("masters")[0], members)
	findings = append(findings, checkRoleSelectors(inv.Hosts("masters")[0], members)...)
	if findings.Err() != nil {
		return Suggestion{}, findings.Sorted()
	}

	// The groups must also be right as openshift-ansible makes them: from the inventory, and the first master's MTU.
	byAnsible := s.settings.base
	if _, named := s.settings.sources[mtuKey]; !named {
		byAnsible, _ = s.settings.withLive(Live{MTU: live.MTU})
	}
	base, _ := s.settings.withLive(live)
	master, _ := firstMaster(inv)
	suggestion, quota := Suggestion{master: master}, s.settings.quota
	if shared := sharedQuota(members); shared.Truth() && shared.String() != quota.String() {
		suggestion.quota, quota = shared, shared
	}
	drafts := s.sortInto(members, base, byAnsible, quota, inv.Secrets())
	changed := false
	for _, d := range drafts {
		findings = append(findings, s.settle(d, live, quota)...)
		changed = changed || d.changed
	}
	if s.where == (inventory.Position{}) {
		// The stock groups need no definition, but one that is written replaces them all.
		for _, d := range drafts {
			d.changed = changed
		}
	}
	if changed || s.where != (inventory.Position{}) {
		drafts = withRoles(drafts)
	}
	suggestion.describe(drafts)
	return suggestion, findings.Sorted()
}

func (s *Set) members(inv *inventory.Inventory, live Live, nodes map[string]Node) (members []*member, findings diag.Findings) {
	seen := map[string]bool{}
	for _, host := range slices.Concat(inv.Hosts("nodes"), inv.Hosts("new_nodes")) {
		if seen[host.Name] {
			continue
		}
		seen[host.Name] = true
		m := &member{host: host, own: s.byName[host.String(groupNameVariable, "")]}
		refuse := func(check, message, fix string) {
			findings = append(findings, diag.Finding{Check: check, Severity: diag.Error, Host: host.Name, Message: message, Fix: fix})
		}
		if m.node, m.live = nodes[host.Name]; !m.live {
			var more diag.Findings
			m.node, more = s.installed(host, m.own)
			findings = append(findings, more...)
		}
		if follows := m.node.Follows; follows != "" {
			// Its group cannot change without restarting its kubelet.
			config, err := nodeconfig.Parse(live.ConfigMaps[follows][NodeConfigKey])
			if m.own, m.node = s.byName[follows], (Node{Follows: follows}); m.own == nil || err == nil && config.Len() > 0 && !maps.Equal(labelsOf(config), m.own.labelValues) {
				refuse(checkMembership, "the node is converted, and follows the group "+follows+", which the inventory lacks or gives other labels", "use the inventory that it was converted with")
			}
		}
		var err error
		if m.settings, err = m.node.settings(); err != nil {
			refuse(checkLive, NodeConfigKey+" cannot be read: "+err.Error(), "mend the file on the node")
		}
		// No edit can take a runtime away.
		if m.live && m.node.Follows == "" && m.own != nil && usesCRIO(m.own.config) && !usesCRIO(m.settings) {
			m.own = nil
		}
		if m.node.Labels == nil {
			// Without a Node, the file says what a new one would get.
			m.node.Labels = labelsOf(m.settings)
		}
		m.labels = m.node.ownLabels(m.settings)
		findings = append(findings, m.outdated()...)
		if retired := m.node.Retired(); len(retired) > 0 {
			message := release.Default.Name + " does not start with these, so the group leaves them out: " + strings.Join(retired, ", ")
			findings = append(findings, notCarried(host, message, "none"))
		}
		members = append(members, m)
	}
	return members, findings
}

// outdated tells of what the variables say and the node lacks, and so goes with them.
func (m *member) outdated() diag.Findings {
	var labels, arguments []string
	written, _ := m.host.Peek(labelsVariable)
	for key, value := range structured(written).All() {
		if have, has := m.node.Labels[key.String()]; !has || !strings.EqualFold(have, value.String()) {
			labels = append(labels, key.String()+"="+value.String())
		}
	}
	// A file that cannot be read is reported with the member.
	file, _ := nodeconfig.Parse(m.node.Config)
	written, _ = m.host.Peek(kubeletArgsVariable)
	for name, value := range structured(written).All() {
		if key := "kubeletArguments." + name.String(); key != labelsKey && !keeps(key, value, get(file, key)) {
			arguments = append(arguments, name.String())
		}
	}
	if !m.live || m.node.Follows != "" {
		return nil
	}
	var findings diag.Findings
	if len(labels) > 0 {
		findings = append(findings, notCarried(m.host, labelsVariable+" has "+strings.Join(labels, ", ")+", but the Node has not", "if it should, label the Node and run this again"))
	}
	if len(arguments) > 0 {
		findings = append(findings, notCarried(m.host, kubeletArgsVariable+" sets "+strings.Join(arguments, ", ")+" otherwise than the node has it, and the node's value stays",
			"if the variable is right, change the group's edit, and waive node-config-loss"))
	}
	return findings
}

// sharedQuota is None unless all nodes have the same quota.
func sharedQuota(members []*member) (quota pyvalue.Value) {
	for i, m := range members {
		own := get(m.settings, quotaKey)
		if i > 0 && !own.Equal(quota) {
			return pyvalue.Value{}
		}
		quota = own
	}
	return quota
}

// sortInto puts each member into a named draft. The defined groups come first, in their order.
func (s *Set) sortInto(members []*member, base, byAnsible, quota pyvalue.Value, secrets []string) []*draft {
	var defined, added []*draft
	byGroup, bySignature := map[*group]*draft{}, map[string]*draft{}
	for _, g := range s.groups {
		d := newDraft(g, s.passage)
		d.name, byGroup[g], defined = g.name, d, append(defined, d)
	}
	// A signature is dear, and only a group with the same labels can have the same.
	unsigned := slices.Clone(defined)
	sign := func(d *draft) string {
		unsigned = slices.DeleteFunc(unsigned, func(other *draft) bool {
			if !maps.Equal(other.labels, d.labels) {
				return false
			}
			signature := other.signature(base)
			bySignature[signature] = cmp.Or(bySignature[signature], other)
			return true
		})
		return d.signature(base)
	}
	for _, m := range members {
		d := newDraft(m.own, s.passage)
		d.label(m.labels)
		for _, from := range []pyvalue.Value{byAnsible, base} {
			d.carry(lostSettings(m.settings, d.group().build(from).config, quota))
		}
		if m.own != nil && !d.changed {
			d = byGroup[m.own]
		} else if signature := sign(d); bySignature[signature] != nil {
			d = bySignature[signature]
		} else {
			d.changed, bySignature[signature], added = true, d, append(added, d)
		}
		d.members = append(d.members, m)
	}
	// A group without nodes gives up its name if it is a stock one, or if all its nodes gain the same.
	heirs := map[*group]int{}
	for _, d := range added {
		heirs[d.from]++
	}
	defined = slices.DeleteFunc(defined, func(d *draft) bool {
		return len(d.members) == 0 && (s.where == inventory.Position{} || heirs[d.from] == 1)
	})
	nameDrafts(added, defined, secrets)
	drafts := slices.Concat(defined, added)
	place := func(d *draft) int {
		if i := slices.Index(s.groups, s.byName[d.name]); i >= 0 && s.where != (inventory.Position{}) {
			return i
		}
		g := d.group()
		return len(s.groups) + slices.Index([]bool{g.has(masterLabel), g.has(infraLabel), true}, true)
	}
	slices.SortStableFunc(drafts, func(a, b *draft) int { return place(a) - place(b) })
	return drafts
}

// settle adds the edits that an existing ConfigMap of the draft's name makes necessary, and reports
// what its nodes would still lose.
func (s *Set) settle(d *draft, live Live, quota pyvalue.Value) diag.Findings {
	base, _ := s.settings.withLive(live)
	existing := live.ConfigMaps[d.name]
	if volume, _ := nodeconfig.Parse(existing[VolumeConfigKey]); !quota.Truth() {
		quota = get(volume, "localQuota.perFSGroup")
	}
	render := func() pyvalue.Value {
		g := d.group()
		b := g.build(base)
		if text, exists := existing[NodeConfigKey]; exists {
			text, _ = s.renderOver(g, b, base, nil, Live{ConfigMaps: map[string]map[string]string{g.name: {NodeConfigKey: text}}})
			b.config, _ = nodeconfig.Parse(text)
		}
		return b.config
	}
	config := render()
	inUse := slices.ContainsFunc(d.members, func(m *member) bool { return m.node.Follows != "" })
	var findings diag.Findings
	for _, m := range d.members {
		if lost := lostSettings(m.settings, config, quota); len(lost) > 0 && !inUse {
			d.carry(lost)
			config = render()
		}
		for _, lost := range lostSettings(m.settings, config, quota) {
			fix := "accept the loss with 'okdup plan --skip-check node-config-loss'"
			if advice := obstacle(lost); advice != "" {
				fix = advice + "; " + fix
			}
			findings = append(findings, notCarried(m.host, fmt.Sprintf("no group can carry the node's %s", lost.key), fix))
		}
	}
	return findings
}

// withRoles satisfies openshift-ansible, which wants the master and the infra label each as a whole element of some group's labels.
func withRoles(drafts []*draft) []*draft {
	for _, role := range []string{masterLabel, infraLabel} {
		spelled := func(d *draft) bool {
			return slices.Contains(nodeconfig.Strings(get(d.definition(), "labels")), role)
		}
		switch holder := slices.IndexFunc(drafts, func(d *draft) bool { return d.group().has(role) }); {
		case slices.ContainsFunc(drafts, spelled):
		case holder >= 0:
			drafts[holder].changed = true
		default:
			d, key := newDraft(nil, passage{}), strings.TrimSuffix(role, "=true")
			d.label(map[string]string{key: "true"})
			nameDrafts([]*draft{d}, drafts, nil)
			drafts = append(drafts, d)
		}
	}
	return drafts
}

func (s *Suggestion) describe(drafts []*draft) {
	var definitions []pyvalue.Value
	for _, d := range drafts {
		g := Suggested{Name: d.name, Labels: append([]string{}, spellLabels(d.labels)...), Settings: []string{}, Hosts: []string{}}
		for _, e := range d.group().edits {
			if !slices.Contains(g.Settings, e.Key) {
				g.Settings = append(g.Settings, e.Key)
			}
			if nodeconfig.IsSecret(e.Key) {
				s.Secrets = append(s.Secrets, nodeconfig.Strings(nodeconfig.AsStrings(e.Value))...)
			}
		}
		for _, m := range d.members {
			g.Hosts = append(g.Hosts, m.host.Name)
		}
		s.Groups, definitions = append(s.Groups, g), append(definitions, d.definition())
	}
	if slices.ContainsFunc(drafts, func(d *draft) bool { return d.changed }) {
		s.definitions = pyvalue.NewList(definitions...)
	}
}
