package nodegroup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const (
	checkSelector = "selector"

	infraSelectorVariable   = "openshift_hosted_infra_selector"
	defaultSelectorVariable = "osm_default_node_selector"
)

// addOnSelectorVariables are in the order in which they stand in for the infra selector.
var addOnSelectorVariables = []string{"openshift_hosted_router_selector", "openshift_router_selector", "openshift_hosted_registry_selector", "openshift_registry_selector"}

// roleSelectorVariables decide which nodes get the infra role.
var roleSelectorVariables = append([]string{infraSelectorVariable}, addOnSelectorVariables...)

// selector is a 3.9 node selector: pairs that must all hold.
type selector map[string]string

func selectorOf(master *inventory.Host, variable, fallback string) selector {
	_, pairs := nodeconfig.Pairs([]string{unquoted(master.String(variable, fallback))}, "=")
	return pairs
}

func unquoted(text string) string { return strings.Trim(text, `"'`) }

// shared counts the pairs that the labels have.
func (s selector) shared(labels map[string]string) int {
	n := 0
	for key, value := range s {
		if have, ok := labels[key]; ok && have == value {
			n++
		}
	}
	return n
}

func (s selector) matches(labels map[string]string) bool {
	return len(s) > 0 && s.shared(labels) == len(s)
}

// KubeletsOwnLabel reports whether a node gives itself the label when it registers.
func KubeletsOwnLabel(key string) bool {
	return key == "kubernetes.io/hostname" || strings.HasPrefix(key, "beta.kubernetes.io/") || strings.HasPrefix(key, "failure-domain.beta.kubernetes.io/")
}

// checkSelectors only warns: a run leaves the cluster's own selectors as they are.
func (s *Set) checkSelectors(inv *inventory.Inventory, master *inventory.Host) diag.Findings {
	var findings diag.Findings
	for _, variable := range append([]string{defaultSelectorVariable}, roleSelectorVariables...) {
		wanted, malformed := peekSelector(master, variable, diag.Warning)
		findings = append(findings, malformed...)
		mayMatch := func(host *inventory.Host) bool {
			given, known := s.givenLabels(host)
			return !known || wanted.matches(given)
		}
		if len(wanted) > 0 && !slices.ContainsFunc(inv.Hosts("nodes"), mayMatch) {
			findings = append(findings, matchesNothing(master, variable, wanted, "which the inventory gives to no node"))
		}
	}
	return findings
}

// givenLabels are all that the inventory gives a node. They are not known while it has no group.
func (s *Set) givenLabels(host *inventory.Host) (given map[string]string, known bool) {
	g := s.byName[s.groupOf[host.Name]]
	if g == nil {
		return nil, false
	}
	old, _ := host.Peek(labelsVariable)
	_, given = nodeconfig.Pairs(spelledLabels(old), "=")
	maps.Copy(given, g.labelValues)
	maps.Copy(given, s.hostLabels[host.Name])
	return given, true
}

// checkRoleSelectors refuses a malformed selector where it decides the roles, as it does for a node without a group.
func checkRoleSelectors(master *inventory.Host, members []*member) diag.Findings {
	if !slices.ContainsFunc(members, func(m *member) bool { return m.own == nil }) {
		return nil
	}
	var findings diag.Findings
	for _, variable := range roleSelectorVariables {
		wanted, malformed := peekSelector(master, variable, diag.Error)
		findings = append(findings, malformed...)
		if len(wanted) > 0 && !slices.ContainsFunc(members, func(m *member) bool { return wanted.matches(m.labels) }) {
			findings = append(findings, matchesNothing(master, variable, wanted, "which no node has, so it gives none the infra role"))
		}
	}
	return findings
}

// peekSelector leaves out the labels that kubelets give themselves, which no inventory lists.
func peekSelector(master *inventory.Host, variable string, severity diag.Severity) (selector, diag.Findings) {
	value, found := master.Peek(variable)
	if !found || !value.Truth() {
		return nil, nil
	}
	text := unquoted(value.Written())
	pairs, err := labels.ConvertSelectorToLabelsMap(text)
	if err == nil {
		maps.DeleteFunc(pairs, func(key, _ string) bool { return KubeletsOwnLabel(key) })
		return selector(pairs), nil
	}
	message := fmt.Sprintf("%s is %.200q, which is not a node selector", variable, text)
	fix := "write KEY=VALUE, or several with commas between them, as in " + variable + "='region=infra'"
	return nil, diag.Findings{finding(checkSelector, severity, master.Where(variable), message, fix)}
}

func matchesNothing(master *inventory.Host, variable string, wanted selector, clause string) diag.Finding {
	message := fmt.Sprintf("%s selects %s, %s", variable, labels.Set(wanted), clause)
	return finding(checkSelector, diag.Warning, master.Where(variable), message, "correct the selector, or give these labels to the nodes that it means")
}
