package nodegroup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// Live is what the cluster says. It wins over the inventory's variables, and a group's edits win over
// it. A zero field is taken from the inventory or assumed, and named in an info finding.
type Live struct {
	MTU           int
	NetworkPlugin string
	ClusterCIDR   string
	// SeveralRanges says that pods have more ranges than ClusterCIDR. The proxy can be told of only one, and
	// would masquerade the pods of the others, so it is told of none, as at 3.9.
	SeveralRanges bool
	DNSDomain     string
	// VolumeDirectory is the whole path, usually /var/lib/origin/openshift.local.volumes.
	VolumeDirectory string
	// CloudProvider and CloudConfig are the kubelet's flags of those names, where all nodes have the same.
	CloudProvider, CloudConfig string
	// Observed says that hosts were read, so that an empty NetworkPlugin, CloudProvider or CloudConfig means none.
	Observed bool
	// Upgraded says that every node runs on its ConfigMap, which then changes only where the inventory asks for it.
	Upgraded bool
	// Upgrading says that the nodes are on their way from the previous release, and restart in any case. What that
	// release's template left in a ConfigMap then gives way to this one's.
	Upgrading bool
	// ConfigMaps holds the data of the ConfigMaps that exist already, by name.
	ConfigMaps map[string]map[string]string
	// Records holds their RecordAnnotation.
	Records map[string]string
}

// fact is one field of Live, as the node configuration holds it.
type fact struct {
	key   string
	value pyvalue.Value
	known bool
}

func (l Live) facts() []fact {
	facts := []fact{
		{mtuKey, pyvalue.NewInt(int64(l.MTU)), l.MTU != 0},
		{pluginKey, pyvalue.NewString(l.NetworkPlugin), l.NetworkPlugin != "" || l.Observed},
		l.podRange(),
		{dnsDomainKey, pyvalue.NewString(l.DNSDomain), l.DNSDomain != ""},
		{volumeDirKey, pyvalue.NewString(l.VolumeDirectory), l.VolumeDirectory != ""},
	}
	for _, flag := range [][2]string{{cloudProviderKey, l.CloudProvider}, {cloudConfigKey, l.CloudConfig}} {
		if flag[1] != "" && flag[1] != nodeconfig.RetiredProvider {
			facts = append(facts, fact{flag[0], list(flag[1]), true})
		} else if l.Observed {
			facts = append(facts, fact{flag[0], pyvalue.Value{}, true})
		}
	}
	return facts
}

func (l Live) podRange() fact {
	if l.SeveralRanges {
		return fact{clusterCIDRKey, pyvalue.Value{}, true}
	}
	return fact{clusterCIDRKey, list(l.ClusterCIDR), l.ClusterCIDR != ""}
}

// into puts the fact into a configuration. A flag that the cluster lacks is taken out.
func (f fact) into(document pyvalue.Value) pyvalue.Value {
	if parent, name, _ := strings.Cut(f.key, "."); f.value.Kind() == pyvalue.None {
		return set(document, parent, get(document, parent).Without(name))
	}
	return set(document, f.key, f.value)
}

// Render returns the ConfigMaps that the groups need, in their order. A ConfigMap that exists keeps
// whatever the group's edits and labels do not touch, and keeps its very bytes if nothing in it has to
// change, because nodes restart their kubelet on any new checksum. So rendering over the result changes nothing.
func (s *Set) Render(live Live) ([]ConfigMap, diag.Findings) {
	base, findings := s.settings.withLive(live)
	builds := make([]built, len(s.groups))
	for i, g := range s.groups {
		builds[i] = g.build(base)
	}
	// A value that some group sets on purpose may have been read from one of its nodes, and so says
	// nothing about the ConfigMaps of other groups.
	facts := slices.DeleteFunc(live.facts(), func(f fact) bool {
		return !f.known || slices.ContainsFunc(builds, func(b built) bool { return b.decides(f.key) && get(b.config, f.key).Equal(f.value) })
	})

	configMaps, anyNew := make([]ConfigMap, len(s.groups)), false
	for i, g := range s.groups {
		data := map[string]string{}
		maps.Copy(data, live.ConfigMaps[g.name])
		if _, exists := data[NodeConfigKey]; exists {
			var more diag.Findings
			data[NodeConfigKey], more = s.renderOver(g, builds[i], base, facts, live)
			findings = append(findings, more...)
		} else {
			data[NodeConfigKey], anyNew = nodeconfig.Format(builds[i].config), true
		}
		if s.settings.quota.Kind() != pyvalue.None {
			// A file that cannot be read holds nothing but the quota, which is about to be set.
			existing, _ := nodeconfig.Parse(data[VolumeConfigKey])
			data[VolumeConfigKey] = formatOver(data[VolumeConfigKey], existing, s.settings.volumeConfig(existing))
		}
		configMaps[i] = ConfigMap{Name: g.name, Data: data, Record: formatRecord(builds[i].claimed(g, base))}
	}
	if anyNew {
		findings = append(findings, s.settings.assumed(live)...)
	}
	return configMaps, findings.Sorted()
}

// withLive is the base configuration with what the cluster says.
func (s settings) withLive(live Live) (pyvalue.Value, diag.Findings) {
	var findings diag.Findings
	base := s.base
	for _, f := range live.facts() {
		if !f.known {
			continue
		}
		unsaid := f.key == clusterCIDRKey && live.SeveralRanges
		if from, ok := s.sources[f.key]; ok && !get(base, f.key).Equal(f.value) && !unsaid {
			findings = append(findings, finding(checkLive, diag.Warning, from.where,
				fmt.Sprintf("%s makes %s %s, but the cluster has %s, which the node groups keep", from.variable, f.key, shown(get(base, f.key)), spoken(f.value)),
				"correct or remove "+from.variable+"; to change the value on purpose, use a group's edits"))
		}
		base = f.into(base)
	}
	return base, findings
}

func (s settings) assumed(live Live) diag.Findings {
	var lines []string
	for _, f := range live.facts() {
		if f.known {
			continue
		}
		origin := "the default"
		if from, ok := s.sources[f.key]; ok {
			origin = "from " + from.variable
		}
		lines = append(lines, fmt.Sprintf("\n  %s: %s (%s)", f.key, shown(get(s.base, f.key)), origin))
	}
	if len(lines) == 0 {
		return nil
	}
	return diag.Findings{{Check: checkAssumed, Severity: diag.Info,
		Message: "these values were not read from the cluster, and are assumed:" + strings.Join(lines, ""),
		Fix:     "'okdup plan' uses the cluster's own values wherever it can read them"}}
}

// shown is a value, or the only element of a list, as plain text.
func shown(value pyvalue.Value) string {
	if value.Kind() == pyvalue.List && value.Len() == 1 {
		return value.Index(0).String()
	}
	return value.String()
}

// spoken is shown, with a word for nothing.
func spoken(value pyvalue.Value) string {
	if !value.Truth() && !value.IsNumber() {
		return "none"
	}
	return shown(value)
}

// renderOver is the new text of a node-config.yaml that the cluster already has.
func (s *Set) renderOver(g *group, b built, base pyvalue.Value, facts []fact, cluster Live) (string, diag.Findings) {
	text, recorded := cluster.ConfigMaps[g.name][NodeConfigKey], cluster.Records[g.name]
	var findings diag.Findings
	report := func(check string, severity diag.Severity, message, fix string) {
		findings = append(findings, finding(check, severity, inventory.Position{}, fmt.Sprintf("ConfigMap %s/%s: %s", Namespace, g.name, message), fix))
	}
	byHand := fmt.Sprintf("oc -n %s edit configmap %s", Namespace, g.name)
	existing, err := nodeconfig.Parse(text)
	if err != nil || existing.Len() == 0 {
		report(checkLive, diag.Error, NodeConfigKey+" is empty or not a YAML map", "mend it with "+byHand+", or delete the ConfigMap to have it made anew")
		return nodeconfig.Format(b.config), findings
	}

	record, err := parseRecord(recorded)
	if err != nil {
		report(checkLive, diag.Error, "the annotation "+RecordAnnotation+" "+err.Error(), "use a newer okdup, or remove the annotation; a removed edit then stays in the ConfigMap")
	}
	stored := existing
	live, carried := s.passage.carry(stored)
	record, _ = s.passage.carry(record)
	for _, c := range carried {
		if !slices.Contains(b.carried, c) {
			report(checkCarried, diag.Info, s.passage.tell(c), "none")
		}
	}
	if cluster.Upgrading {
		live = s.settings.upgraded(live)
	}
	atRest := cluster.Upgraded && !cluster.Upgrading && len(carried) == 0
	existing = withdraw(live, record, b.claimed(g, base), b.config)
	document := existing
	for _, f := range facts {
		switch value := get(existing, f.key); {
		case value.Equal(f.value) || b.decides(f.key):
		case f.key == clusterCIDRKey && cluster.SeveralRanges:
			// Nodes may follow this ConfigMap, and nobody has asked to restart them.
			report(checkLive, diag.Warning, fmt.Sprintf("%s is %s, but pods have several ranges, and those of the others are masqueraded on their way to Services", f.key, spoken(value)),
				"add the edit "+correctedEdit(f.key, list("")))
		case value.Equal(get(s.settings.base, f.key)) && !cluster.Upgraded:
			// This is how openshift-ansible's playbook leaves it when the inventory lacks a variable.
			document = f.into(document)
			report(checkLive, diag.Warning, fmt.Sprintf("%s is %s, but the cluster has %s, which replaces it", f.key, spoken(value), spoken(f.value)),
				"to keep "+spoken(value)+", add the edit "+correctedEdit(f.key, value))
		default:
			report(checkLive, diag.Warning, fmt.Sprintf("%s is %s and stays so, though the cluster has %s", f.key, spoken(value), spoken(f.value)),
				"say which is meant with an edit, such as "+correctedEdit(f.key, f.value))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.settings.sources)) {
		isFact := slices.ContainsFunc(Live{Observed: true}.facts(), func(f fact) bool { return f.key == key })
		if wanted := get(base, key); !isFact && !b.decides(key) && !get(existing, key).Equal(wanted) {
			report(checkLive, diag.Warning, fmt.Sprintf("%s stays %s: %s shapes only new ConfigMaps", key, shown(get(existing, key)), s.settings.sources[key].variable),
				"to change it, add the edit "+correctedEdit(key, wanted))
		}
	}

	// Gates set by hand win over the base's, and the edits' win over both.
	gates := slices.Concat(gatesOf(base), pairsByHand(live, record, gatesKey), b.gates)
	document = g.finish(b.over(document, base), gates)
	if record.Kind() != pyvalue.None {
		document = g.withLabelsByHand(document, live, record)
	}
	for _, key := range []string{gatesKey, labelsKey} {
		old := get(existing, key)
		if kept := set(document, key, old); samePairs(old, get(document, key)) && !nodeconfig.MissesServingGate(s.settings.release, kept) {
			document = kept
		}
	}
	// An installer leaves out the empty ones, which means the same.
	for _, forced := range bootstrapKeys {
		if !forced.value.Truth() && get(live, forced.key).Kind() == pyvalue.None && cluster.Upgraded {
			document = remove(document, yedit.Dotted(forced.key))
		}
	}
	needed := onlyForced(live, document, b)
	if len(needed) > 0 && atRest {
		document = live
		report(checkLive, diag.Warning, "these lack what the kubelet needs to renew its certificates: "+strings.Join(needed, ", "),
			"none: okdup restarts no node for that alone, and sets them with the group's next change")
	}
	explained := func(key string) bool {
		_, fromVariable := s.settings.sources[key]
		return fromVariable || slices.ContainsFunc(Live{Observed: true}.facts(), func(f fact) bool { return f.key == key && !b.decides(key) })
	}
	if keys := slices.DeleteFunc(overwritten(live, record, base, document), explained); len(keys) > 0 && record.Kind() != pyvalue.None {
		report(checkDrift, diag.Error, "the inventory would overwrite what was changed by hand: "+strings.Join(keys, ", "),
			"see it with 'okdup diff'; make the inventory agree, or overwrite it with --skip-check "+checkDrift)
	}
	inherited := func(key string) bool {
		return explained(key) || slices.Contains(needed, key) || olderDefault(s.settings.release, document, key)
	}
	if keys := slices.DeleteFunc(differing(document, b.config), inherited); len(keys) > 0 {
		report(checkDrift, diag.Warning, "these differ from what the inventory gives, and stay: "+strings.Join(keys, ", "),
			"add them to the group's edits or labels; once that is applied, removing an edit removes its value")
	}
	for _, p := range without(s.settings.problems(document), s.settings.problems(b.config)) {
		fix := "mend it with " + byHand
		if p.MeantKey == p.Key && p.MeantValue.Kind() != pyvalue.None {
			fix += ", or add the edit " + correctedEdit(p.Key, p.MeantValue)
		}
		// Nodes ignore a key that they do not know, and no edit can remove it.
		p.Doubtful = p.Doubtful || p.Check == nodeconfig.CheckKey
		report(p.Check, severityOf(p), p.Key+": "+p.Reason, fix)
		findings[len(findings)-1].Blocking = p.Certain()
	}
	return formatOver(text, stored, document), findings
}

// onlyForced lists the keys that okdup forces into every group and a live configuration lacks, provided
// that nothing else has to change.
func onlyForced(live, document pyvalue.Value, b built) (keys []string) {
	for _, forced := range bootstrapKeys {
		if wanted := get(document, forced.key); !get(live, forced.key).Equal(wanted) {
			keys, live = append(keys, forced.key), set(live, forced.key, wanted)
		}
	}
	// Under openshift-ansible, an edit of the gates replaces the template's.
	old, wanted := get(live, gatesKey), get(document, gatesKey)
	if !old.Equal(wanted) && (samePairs(old, get(b.edited, gatesKey)) || samePairs(old, wanted)) {
		keys, live = append(keys, gatesKey), set(live, gatesKey, wanted)
	}
	if nodeconfig.Format(live) != nodeconfig.Format(document) {
		return nil
	}
	return keys
}

// samePairs reports whether old is a list of strings that sets the same NAME=VALUE pairs as wanted.
func samePairs(old, wanted pyvalue.Value) bool {
	elements := nodeconfig.Strings(old)
	_, have := nodeconfig.Pairs(elements, "=")
	_, want := nodeconfig.Pairs(nodeconfig.Strings(wanted), "=")
	return len(elements) > 0 && len(elements) == old.Len() && maps.Equal(have, want)
}

// formatOver keeps the old text if the document says the same.
func formatOver(text string, old, document pyvalue.Value) string {
	if formatted := nodeconfig.Format(document); formatted != nodeconfig.Format(old) {
		return formatted
	}
	return text
}
