package nodegroup

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// Profile is what an inventory gives some nodes, beyond what every node gets.
type Profile struct {
	// Group is theirs, or the one that Suggest would give them. Several profiles may share it.
	Group string
	// Hosts is empty for a group that the inventory defines and does not use.
	Hosts  []string
	Labels map[string]string
	// Choices are sorted by key.
	Choices []Choice
	// Where is the place of the labels, if the inventory has one.
	Where inventory.Position
}

// Choice is a key of node-config.yaml that is not at its default.
type Choice struct {
	// Key is dotted, as in an edit.
	Key string
	// Values has the elements of a list, or else the one value.
	Values []string
	// Secret says that the values may be credentials.
	Secret bool
	Where  inventory.Position
}

// Profiles reads an inventory of any 3.x release. A node with a group is as the group says, and one without as
// its 3.9 variables say. The findings leave out what only 3.10 demands. There are no profiles if no groups can be read.
func Profiles(inv *inventory.Inventory) ([]Profile, diag.Findings) {
	s, findings := Load(inv, ReleaseOf(inv))
	master, _ := firstMaster(inv)
	if s == nil {
		return nil, findings
	}
	var all, ungrouped []*member
	// Thousands of hosts share a few configurations.
	seen, parsed, judged := map[string]bool{}, map[string]pyvalue.Value{}, map[string]judgement{}
	for _, host := range slices.Concat(inv.Hosts("nodes"), inv.Hosts("new_nodes")) {
		if seen[host.Name] {
			continue
		}
		seen[host.Name] = true
		name := host.String(groupNameVariable, "")
		m := &member{host: host, own: s.byName[name], labels: map[string]string{}}
		if name == "" {
			var more diag.Findings
			m.node, more = s.installed(host, nil)
			findings = append(findings, slices.DeleteFunc(more, func(f diag.Finding) bool { return f.Check == checkNotCarried })...)
			if _, known := judged[m.node.Config]; !known {
				// The text was made a moment ago, from a map.
				parsed[m.node.Config], _ = m.node.settings()
				judged[m.node.Config] = s.judge(parsed[m.node.Config])
			}
			m.settings = parsed[m.node.Config]
			m.labels, ungrouped = m.node.ownLabels(m.settings), append(ungrouped, m)
		} else if m.own == nil && !host.InGroup("nodes") {
			f := finding(checkMembership, diag.Error, host.Where(groupNameVariable), groupNameVariable+" names no group that is defined", s.unknownGroupFix(name))
			f.Host = host.Name
			findings = append(findings, f)
		}
		all = append(all, m)
	}
	giveRoles(master, all)

	_, untyped := defaultImageFormat(master, s.settings.release)
	findings = slices.DeleteFunc(findings, func(f diag.Finding) bool {
		if f.Host == "" {
			return f.Check == checkRole || slices.Contains(untyped, f)
		}
		named := inv.Host(f.Host).String(groupNameVariable, "") != ""
		return f.Check == checkMembership && (!named || !seen[f.Host]) || f.Check == checkIgnored && !named
	})
	profiles := s.groupProfiles(all)
	for _, d := range s.sortInto(ungrouped, s.settings.base, s.settings.base, s.settings.quota, inv.Secrets()) {
		for _, m := range d.members {
			profile, faults := s.variableProfile(d.name, m, judged[m.node.Config])
			profiles, findings = append(profiles, profile), append(findings, faults...)
		}
	}
	return s.withHostLabels(profiles), findings
}

// withHostLabels gives each host that has labels of its own a profile of its own.
func (s *Set) withHostLabels(profiles []Profile) []Profile {
	all := []Profile{}
	for _, profile := range profiles {
		var plain []string
		var singled []Profile
		for _, host := range profile.Hosts {
			if len(s.hostLabels[host]) == 0 {
				plain = append(plain, host)
				continue
			}
			own := profile
			own.Hosts = []string{host}
			own.Labels = map[string]string{}
			maps.Copy(own.Labels, profile.Labels)
			maps.Copy(own.Labels, s.hostLabels[host])
			singled = append(singled, own)
		}
		if len(plain) > 0 || len(singled) == 0 {
			profile.Hosts = plain
			all = append(all, profile)
		}
		all = append(all, singled...)
	}
	return all
}

// groupProfiles leaves out the stock groups that no host is in.
func (s *Set) groupProfiles(members []*member) []Profile {
	hosts := map[*group][]string{}
	for _, m := range members {
		hosts[m.own] = append(hosts[m.own], m.host.Name)
	}
	profiles := []Profile{}
	for _, g := range s.groups {
		if len(hosts[g]) == 0 && s.where == (inventory.Position{}) {
			continue
		}
		choices := placed(s.choices(g.config), func(key string) inventory.Position {
			if key == quotaKey && !get(g.config, key).Truth() {
				return s.settings.quotaSource.where
			}
			if from, ok := s.settings.sources[key]; ok && get(g.config, key).Equal(get(s.settings.base, key)) {
				return from.where
			}
			return s.where
		})
		profiles = append(profiles, Profile{Group: g.name, Hosts: hosts[g], Labels: maps.Clone(g.labelValues), Choices: choices, Where: s.where})
	}
	return profiles
}

// judgement is of a node's settings, which no group has vouched for.
type judgement struct {
	choices  []Choice
	problems []nodeconfig.Problem
}

func (s *Set) judge(settings pyvalue.Value) judgement {
	config := overlay(s.settings.base, settings)
	problems := without(s.settings.problems(config), s.settings.problems(s.settings.base))
	// Earlier releases had flags that 3.10 lacks.
	return judgement{s.choices(config), slices.DeleteFunc(problems, func(p nodeconfig.Problem) bool { return p.Doubtful })}
}

func (s *Set) variableProfile(group string, m *member, j judgement) (Profile, diag.Findings) {
	arguments, _ := m.host.Peek(kubeletArgsVariable)
	arguments = structured(arguments)
	where := func(key string) inventory.Position {
		if _, named := arguments.Get(strings.TrimPrefix(key, "kubeletArguments.")); named {
			return m.host.Where(kubeletArgsVariable)
		}
		for _, v := range retiredVariables {
			if v.key == key {
				return m.host.Where(v.name)
			}
		}
		if key == quotaKey {
			return cmp.Or(m.host.Where(quotaVariable), s.settings.quotaSource.where)
		}
		place := m.host.Where(s.settings.sources[key].variable)
		if slices.ContainsFunc(crioArguments, func(a setting) bool { return a.key == key }) {
			place = cmp.Or(place, m.host.Where("openshift_use_crio"))
		} else if strings.HasPrefix(key, "kubeletArguments.") {
			// Such as a flag that is missing, and that another one needs.
			place = cmp.Or(place, m.host.Where(kubeletArgsVariable))
		}
		return cmp.Or(place, m.host.Position)
	}
	var findings diag.Findings
	refuse := func(check, key, reason, fix string) {
		f := finding(check, diag.Error, where(key), key+": "+reason, fix)
		f.Host = m.host.Name
		findings = append(findings, f)
	}
	for _, p := range j.problems {
		fix := "correct it"
		if p.MeantValue.Kind() != pyvalue.None && !nodeconfig.IsSecret(p.Key) {
			fix = "write " + p.MeantValue.Repr()
		}
		refuse(p.Check, p.Key, p.Reason, fix)
	}
	for name, value := range arguments.All() {
		if value.Contains(func(v pyvalue.Value) bool { return v.Kind() == pyvalue.Dict }) {
			refuse(nodeconfig.CheckType, "kubeletArguments."+name.String(), "it holds a dict, and has to be a list of strings", "write it like ['cpu=1,memory=1Gi']")
		}
	}
	labelled := cmp.Or(m.host.Where(labelsVariable), m.host.Position)
	return Profile{Group: group, Hosts: []string{m.host.Name}, Labels: m.labels, Choices: placed(j.choices, where), Where: labelled}, findings
}

func placed(choices []Choice, where func(key string) inventory.Position) []Choice {
	choices = slices.Clone(choices)
	for i, c := range choices {
		choices[i].Where = where(c.Key)
	}
	return choices
}

func overlay(under, over pyvalue.Value) pyvalue.Value {
	if under.Kind() != pyvalue.Dict || over.Kind() != pyvalue.Dict {
		return over
	}
	for name, value := range over.All() {
		if old, _ := under.Lookup(name); value.Kind() != pyvalue.None {
			under = yedit.Path{{Name: name.String()}}.Set(under, overlay(old, value))
		}
	}
	return under
}

// choices compares a configuration with that of a group with no edits, in an inventory with no variables.
func (s *Set) choices(config pyvalue.Value) []Choice {
	stock := (&group{}).finish(templateOf(s.settings.release), nil)
	var choices []Choice
	var walk func(prefix string, values, defaults pyvalue.Value)
	walk = func(prefix string, values, defaults pyvalue.Value) {
		for name, value := range values.All() {
			key := prefix + name.String()
			usual, _ := defaults.Lookup(name)
			texts := nodeconfig.Strings(nodeconfig.AsStrings(value))
			if key == gatesKey {
				texts = slices.DeleteFunc(flagParts(key, value), func(gate string) bool { return slices.Contains(flagParts(key, usual), gate) })
			} else if len(texts) == 0 && value.Truth() {
				texts = []string{value.String()}
			}
			switch {
			case value.Kind() == pyvalue.Dict:
				walk(key+".", value, usual)
			case key == labelsKey || len(texts) == 0 || value.Equal(usual) || isStock(key, value):
			case key == imageFormatKey && s.settings.sources[key].variable == "" && value.Equal(get(s.settings.base, key)):
			default:
				choices = append(choices, Choice{Key: key, Values: texts, Secret: nodeconfig.IsSecret(key)})
			}
		}
	}
	walk("", config, stock)
	if quota := s.settings.quota; quota.Truth() && !get(config, quotaKey).Truth() {
		choices = append(choices, Choice{Key: quotaKey, Values: []string{quota.String()}})
	}
	slices.SortFunc(choices, func(a, b Choice) int { return strings.Compare(a.Key, b.Key) })
	return choices
}
