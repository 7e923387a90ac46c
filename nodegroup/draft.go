package nodegroup

import (
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
	"github.com/okdup/okdup/nodegroup/internal/yedit"
)

// draft is a group while Suggest works on it.
type draft struct {
	name string
	// from is the defined group that it began as, or nil.
	from    *group
	labels  map[string]string
	edits   []pyvalue.Value
	members []*member
	passage passage
	// changed is false as long as from's definition will do.
	changed bool
}

func newDraft(from *group, p passage) *draft {
	d := &draft{from: from, labels: map[string]string{}, passage: p}
	if from != nil {
		maps.Copy(d.labels, from.labelValues)
		d.edits, _ = editEntries(from.entry)
	}
	return d
}

func (d *draft) group() *group {
	g := &group{name: d.name, labels: spellLabels(d.labels), labelValues: d.labels, passage: d.passage}
	for i, entry := range d.edits {
		if e, err := yedit.Parse(entry); err == nil && !slices.ContainsFunc(d.edits[:i], entry.Equal) {
			g.edits = append(g.edits, edit{e, i + 1})
		}
	}
	return g
}

func (d *draft) definition() pyvalue.Value {
	if !d.changed {
		return d.from.entry
	}
	entry := pyvalue.NewDict().With("name", pyvalue.NewString(d.name)).With("labels", list(spellLabels(d.labels)...))
	if len(d.edits) > 0 {
		entry = entry.With("edits", pyvalue.NewList(d.edits...))
	}
	return entry
}

func (d *draft) label(labels map[string]string) {
	for key, value := range labels {
		if have, has := d.labels[key]; !has || have != value {
			d.labels[key], d.changed = value, true
		}
	}
}

// carry adds an edit for each setting that one can carry, in the place of the edits of the same key.
func (d *draft) carry(lost []setting) {
	for _, s := range lost {
		if s = s.asEdited(); obstacle(s) != "" {
			continue
		}
		// The edit is written in the words of the inventory's release.
		_, carried := nodeconfig.Carry(set(pyvalue.NewDict(), s.key, s.value), d.passage.to, d.passage.from)
		for _, c := range carried {
			s.key = c.NewKey
			if c.Gate != "" {
				d.edit(setting{gatesKey, list(c.Gate + "=true")})
			}
		}
		d.edit(s)
	}
}

func (d *draft) edit(s setting) {
	if s.key == gatesKey {
		// openshift-ansible does not merge gates, so one edit has to name them all.
		asWritten := &group{edits: d.group().edits}
		s.value = list(mergedGates(append(asWritten.build(pyvalue.NewDict()).gates, nodeconfig.Strings(s.value)...)))
	}
	entry := exactEdit(s.key, s.value)
	if slices.ContainsFunc(d.edits, entry.Equal) && s.key == gatesKey {
		return
	}
	d.edits = slices.DeleteFunc(slices.Clone(d.edits), func(other pyvalue.Value) bool {
		key, _ := other.Get("key")
		return key.String() == s.key
	})
	d.edits, d.changed = append(d.edits, entry), true
}

// asEdited is the setting as a 3.10 group takes it.
func (s setting) asEdited() setting {
	if !isArgument(s.key) {
		return s
	}
	elements := nodeconfig.Strings(nodeconfig.AsStrings(s.value))
	if nodeconfig.TakesOne(s.key) && len(elements) > 0 {
		elements = []string{crioSocket.ReplaceAllLiteralString(elements[len(elements)-1], crioSocketPath)}
	}
	return setting{s.key, list(elements...)}
}

// obstacle says what to do about a setting that no edit can carry, and is empty for any other.
func obstacle(s setting) string {
	path, err := yedit.ParseKey(s.key)
	isTemplate := func(v pyvalue.Value) bool {
		return v.Kind() == pyvalue.String && slices.ContainsFunc([]string{"{{", "{%", "{#"}, func(mark string) bool { return strings.Contains(v.String(), mark) })
	}
	switch {
	case s.key == quotaKey:
		return "an inventory gives all groups one quota, in " + quotaVariable + "; for several, leave it unset and put a " + VolumeConfigKey + " into each group's ConfigMap"
	case s.key == "podManifestConfig.path", s.key == "kubeletArguments.pod-manifest-path":
		return release.Default.Name + " runs static pods from /etc/origin/node/pods alone, so move the manifests there after the upgrade"
	case slices.ContainsFunc(bootstrapKeys, func(k forcedKey) bool { return k.key == s.key }):
		return "a " + release.Default.Name + " node gets its certificates from the cluster, and needs its own value there"
	case err != nil || path.String() != s.key || isArgument(s.key) && len(path) > 2 || s.value.Contains(isTemplate):
		return "an edit cannot spell it, so put it into the group's ConfigMap after 'okdup apply --phase prepare'"
	case s.key == "kubeletArguments."+nodeconfig.RetiredConfigFlag:
		return release.Default.Name + " does not read that folder, so give the group its settings as edits"
	}
	reason := nodeconfig.Refusal(release.Default, s.key, s.asEdited().value)
	if reason != "" {
		return release.Default.Name + " does not work with it (" + reason + "), so give the group an edit that does"
	}
	return ""
}

// signature is equal for two drafts if their nodes could not tell them apart.
func (d *draft) signature(base pyvalue.Value) string {
	config := d.group().build(base).config
	for _, parent := range []string{"kubeletArguments", "proxyArguments"} {
		for name, value := range get(config, parent).All() {
			parts := flagParts(parent+"."+name.String(), value)
			config = yedit.Path{{Name: parent}, {Name: name.String()}}.Set(config, list(parts...))
		}
	}
	return nodeconfig.Format(config)
}
