package nodegroup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/inventory"
)

// HostLabelsVariable gives a host labels beside those of its group. openshift-ansible does not read it.
const HostLabelsVariable = "okdup_node_labels"

// HostLabels are those of the host's HostLabelsVariable that its group does not give it anyway.
func (s *Set) HostLabels(host string) map[string]string { return maps.Clone(s.hostLabels[host]) }

// HostMarks are what okdup itself puts on a host's Node: the taints that its group's configuration registers, and the host's own labels.
func (s *Set) HostMarks(host string, registered Marks) Marks {
	return Marks{Taints: registered.Taints, Labels: s.HostLabels(host)}
}

func (s *Set) readHostLabels(inv *inventory.Inventory) (findings diag.Findings) {
	s.hostLabels = map[string]map[string]string{}
	for _, host := range slices.Concat(inv.Hosts("nodes"), inv.Hosts("new_nodes")) {
		if _, seen := s.hostLabels[host.Name]; seen || !host.Has(HostLabelsVariable) {
			continue
		}
		labels, faults := s.labelsOfHost(host)
		s.hostLabels[host.Name] = labels
		findings = append(findings, faults...)
	}
	return findings
}

func (s *Set) labelsOfHost(host *inventory.Host) (map[string]string, diag.Findings) {
	value, findings := read(host, HostLabelsVariable)
	refuse := func(message, fix string) {
		f := finding(checkLabel, diag.Error, host.Where(HostLabelsVariable), HostLabelsVariable+" "+message, fix)
		f.Host = host.Name
		findings = append(findings, f)
	}
	value = structured(value)
	if !spellsLabels(value) {
		refuse("is not a dict of labels, each with one plain value", "write "+HostLabelsVariable+`="{'rack': 'r1', 'disk': 'ssd'}"`)
		return nil, findings
	}
	name, _ := host.Peek(groupNameVariable)
	given := s.Labels(name.Written())
	labels := map[string]string{}
	for _, label := range hostLabelTexts(value) {
		key, wanted, _ := strings.Cut(label, "=")
		groups, inGroup := given[key]
		earlier, repeated := labels[key]
		switch {
		case labelFault(label) != "":
			refuse(fmt.Sprintf("has the label %q, which %s", label, labelFault(label)), labelFix(label))
		case inGroup && groups != wanted:
			refuse(fmt.Sprintf("has %s, but the host's group %s has %s=%s, and the sync pod would put that back", label, name.Written(), key, groups),
				"take "+key+" out of one of the two, or give the host another group")
		case inGroup:
		case labelOwner(key) != "":
			refuse(fmt.Sprintf("has the label %s, which only %s may set", key, labelOwner(key)), "take it out")
		case repeated && earlier != wanted:
			refuse(fmt.Sprintf("gives the label %s as both %q and %q", key, earlier, wanted), "keep one")
		default:
			labels[key] = wanted
		}
	}
	return labels, findings
}

// spellsLabels is false for a dict or list that stayed text, and for a dict with a value that no label can have.
func spellsLabels(value pyvalue.Value) bool {
	if value.Kind() == pyvalue.String {
		return !strings.ContainsAny(value.String(), "{[")
	}
	for _, item := range value.All() {
		if item.IsSequence() || item.Kind() == pyvalue.Dict || item.Kind() == pyvalue.None {
			return false
		}
	}
	return true
}

// hostLabelTexts splits text at commas, as a group's labels are split. A comma in a dict's value is a mistake.
func hostLabelTexts(value pyvalue.Value) []string {
	labels := spelledLabels(value)
	if value.Kind() == pyvalue.Dict {
		return labels
	}
	return strings.FieldsFunc(strings.Join(labels, ","), func(c rune) bool { return c == ',' })
}

// labelOwner is who has a label to itself, or empty.
func labelOwner(key string) string {
	switch {
	case slices.Contains(kubeletLabels, key):
		return "the kubelet"
	case key == rolePrefix+"/master":
		return "the masters' group"
	case strings.HasPrefix(key, "okdup/"):
		return "okdup itself"
	}
	return ""
}
