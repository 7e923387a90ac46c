package nodegroup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const (
	labelsVariable      = "openshift_node_labels"
	kubeletArgsVariable = "openshift_node_kubelet_args"

	orSuggest = "run 'okdup groups suggest', or "
)

// retiredVariables each set one key of a 3.9 node's configuration, and nothing in 3.10.
var retiredVariables = []struct {
	name, key string
	list      bool
}{
	{name: "openshift_dns_ip", key: "dnsIP"},
	{name: "openshift_node_cipher_suites", key: "servingInfo.cipherSuites"},
	{name: "openshift_node_min_tls_version", key: "servingInfo.minTLSVersion"},
	{name: "openshift_node_proxy_mode", key: "proxyArguments.proxy-mode", list: true},
}

// ignoredVariables warns of settings that look as if they reach the nodes, but do not. What a node's
// group already repeats is not lost, and so not reported.
func (s *Set) ignoredVariables(inv *inventory.Inventory, master *inventory.Host) diag.Findings {
	var findings diag.Findings
	for _, host := range inv.Hosts("nodes") {
		g := s.byName[s.groupOf[host.Name]]
		target, config, labels := "the node's group", pyvalue.NewDict(), []string(nil)
		if g != nil {
			target, config, labels = "group "+g.name, g.config, g.labels
		}
		warn := func(variable, message, fix string) {
			f := finding(checkIgnored, diag.Warning, host.Where(variable), variable+" "+message, fix)
			f.Host = host.Name
			findings = append(findings, f)
		}
		noEffect := "has no effect in " + release.Default.Name
		if value, ok := host.Peek(labelsVariable); ok {
			lost := slices.DeleteFunc(spelledLabels(value), func(l string) bool { return slices.Contains(labels, l) })
			if len(lost) > 0 {
				warn(labelsVariable, noEffect+": a node keeps the labels that it has, but only until its Node object is made anew",
					fmt.Sprintf(orSuggest+"add %s to the labels of %s", strings.Trim(list(lost...).Repr(), "[]"), target))
			}
		}
		if value, ok := host.Peek(kubeletArgsVariable); ok && value.Truth() {
			edits := argumentEdits(structured(value), config)
			if edits != "" {
				warn(kubeletArgsVariable, noEffect+", so the node loses these arguments", fmt.Sprintf(orSuggest+"add to the edits of %s: %s", target, edits))
			}
		}
		for _, v := range retiredVariables {
			value, ok := host.Peek(v.name)
			if value = structured(value); v.list {
				value = pyvalue.NewList(value)
			}
			if ok && !value.Equal(get(config, v.key)) && !isStock(v.key, value) {
				warn(v.name, "no longer reaches the node's configuration", fmt.Sprintf(orSuggest+"add to the edits of %s: %s", target, editLiteral(v.key, value).Repr()))
			}
		}
		// Only where the places differ can the values, and only then is the comparison paid for.
		for _, variable := range perHostVariables {
			if host.Where(variable) == master.Where(variable) {
				continue
			}
			own, ok := host.Peek(variable)
			if used, _ := master.Peek(variable); ok && !own.Equal(used) {
				warn(variable, fmt.Sprintf("differs from that of the first master, %s, whose variables alone shape the node groups", master.Name),
					"set it once in [OSEv3:vars], and give nodes that need something else a group with its own edits")
			}
		}
	}
	return findings
}

// perHostVariables shape the groups, and are often set on single hosts in the hope of shaping only those.
var perHostVariables = []string{groupsVariable, quotaVariable, "openshift_data_dir", "openshift_node_iptables_sync_period", "openshift_node_sdn_mtu"}

// argumentEdits spells the edits that would give config the kubelet arguments that it lacks.
func argumentEdits(arguments, config pyvalue.Value) string {
	if arguments.Kind() != pyvalue.Dict {
		return "one edit for each argument, such as " + editExample
	}
	var edits []string
	for name, value := range arguments.All() {
		key := "kubeletArguments." + name.String()
		if value = nodeconfig.AsStrings(value); keeps(key, value, get(config, key)) || key == labelsKey {
			continue
		}
		if nodeconfig.IsSecret(key) {
			value = list("...")
		}
		edits = append(edits, editLiteral(key, value).Repr())
	}
	return strings.Join(edits, ", ")
}
