package nodegroup

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/suggest"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const (
	rolePrefix   = "node-role.kubernetes.io"
	masterLabel  = rolePrefix + "/master=true"
	infraLabel   = rolePrefix + "/infra=true"
	computeLabel = rolePrefix + "/compute=true"
)

// readLabels splits elements at commas, because the list is joined with commas on its way to the node.
func (s *Set) readLabels(g *group, definition pyvalue.Value) diag.Findings {
	var findings diag.Findings
	report := func(check string, severity diag.Severity, message, fix string) {
		findings = append(findings, s.about(g.name, check, severity, message, fix))
	}
	labels, _ := definition.Get("labels")
	elements := spelledLabels(labels)
	switch {
	case labels.Kind() == pyvalue.None && misspelling(definition, "labels") == "":
		report(checkDefinition, diag.Error, "it has no labels", "add 'labels': ['"+computeLabel+"'], or 'labels': [] for none")
	case labels.Kind() != pyvalue.None && (labels.Kind() != pyvalue.List || len(nodeconfig.Strings(labels)) < labels.Len()):
		report(checkDefinition, diag.Error, "labels is not a list of strings", "write 'labels': "+list(elements...).Repr())
	}
	values := map[string]string{}
	g.labelValues = values
	for label := range strings.SplitSeq(strings.Join(elements, ","), ",") {
		if label == "" {
			continue
		}
		if reason := labelFault(label); reason != "" {
			report(checkLabel, diag.Error, fmt.Sprintf("the label %q %s", label, reason), labelFix(label))
		}
		key, value, _ := strings.Cut(label, "=")
		if old, seen := values[key]; seen && old != value {
			report(checkLabel, diag.Warning, fmt.Sprintf("the label %s is given as both %q and %q, and the last one wins", key, old, value), "keep one")
		}
		if prefix, role, ok := strings.Cut(key, "/"); ok && labelFault(label) == "" && prefix != rolePrefix && suggest.Closest(prefix, []string{rolePrefix}) != "" {
			report(checkLabel, diag.Warning, fmt.Sprintf("the label %q gives no role; did you mean %s?", label, rolePrefix), fmt.Sprintf("write '%s/%s=%s'", rolePrefix, role, value))
		}
		values[key], g.labels = value, append(g.labels, label)
	}
	return findings
}

// spelledLabels lists the labels that a list, a string or a dict was meant to give.
func spelledLabels(value pyvalue.Value) []string {
	var labels []string
	switch value = structured(value); value.Kind() {
	case pyvalue.None:
	case pyvalue.List, pyvalue.Tuple:
		for _, item := range value.Items() {
			labels = append(labels, spelledLabels(item)...)
		}
	case pyvalue.Dict:
		for key, item := range value.All() {
			labels = append(labels, key.String()+"="+item.Written())
		}
	default:
		labels = append(labels, value.Written())
	}
	return labels
}

func labelFault(label string) string {
	key, value, ok := strings.Cut(label, "=")
	switch {
	case strings.ContainsAny(label, " \t"):
		return "holds a space"
	case !ok:
		return "has no =VALUE"
	case len(validation.IsQualifiedName(key)) > 0:
		return "has a key that Kubernetes refuses"
	case len(validation.IsValidLabelValue(value)) > 0:
		return "has a value that Kubernetes refuses"
	}
	return ""
}

func labelFix(label string) string {
	if meant := mendedLabel(label); labelFault(meant) == "" {
		return fmt.Sprintf("write '%s'", meant)
	}
	return "write KEY=VALUE, each of at most 63 letters, digits, dashes, underscores and dots, starting and ending with a letter or digit"
}

var notInLabel = regexp.MustCompile(`[^\w./-]+`)

func mendedLabel(label string) string {
	key, value, ok := strings.Cut(label, "=")
	if !ok {
		if key, value, ok = strings.Cut(label, ":"); !ok {
			value = "true"
		}
	}
	if strings.ContainsAny(label, "$<{") || strings.Contains(value, "=") {
		// A placeholder, or two labels run together: no guess is safe.
		return label
	}
	clean := func(s string) string { return strings.Trim(notInLabel.ReplaceAllString(s, "-"), "-_.") }
	return clean(key) + "=" + clean(strings.ReplaceAll(value, "/", "-"))
}

// checkRoles requires the two labels that OKD 3.10's own components select nodes by.
func (s *Set) checkRoles() diag.Findings {
	var findings diag.Findings
	for _, role := range []struct{ label, users, nodes string }{
		{masterLabel, "the web console and other control-plane pods select", "the masters"},
		{infraLabel, "the router and the registry select by default", "the nodes that run them"},
	} {
		if len(s.groups) == 0 || slices.ContainsFunc(s.groups, func(g *group) bool { return g.has(role.label) }) {
			continue
		}
		message, fix := fmt.Sprintf("no group has the label %s, which %s", role.label, role.users), fmt.Sprintf("add '%s' to the labels of the group of %s", role.label, role.nodes)
		for _, g := range s.groups {
			others := slices.DeleteFunc(slices.Clone(g.labels), func(l string) bool { return l == masterLabel || l == infraLabel || l == computeLabel })
			if typo := suggest.Closest(role.label, others); typo != "" {
				fix = fmt.Sprintf("in group %s, write '%s' for '%s'", g.name, role.label, typo)
			}
		}
		findings = append(findings, finding(checkRole, diag.Error, s.where, message, fix))
	}
	return findings
}

func (g *group) has(label string) bool {
	key, value, _ := strings.Cut(label, "=")
	return g.labelValues[key] == value
}
