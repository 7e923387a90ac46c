package nodegroup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/pyvalue"
	"github.com/okdup/okdup/nodegroup/internal/nodeconfig"
)

const taintsKey = "kubeletArguments.register-with-taints"

// RegisteredMarks are the taints and labels that a node-config.yaml names. One that cannot be read names none.
func RegisteredMarks(nodeYAML string) Marks {
	config, _ := nodeconfig.Parse(nodeYAML)
	taints, _ := taintsOf(config)
	return Marks{Taints: taints, Labels: labelsOf(config)}
}

func taintElements(config pyvalue.Value) []string {
	return nodeconfig.Strings(nodeconfig.AsStrings(get(config, taintsKey)))
}

// taintsOf also lists the TaintIDs that come again. It passes over a malformed taint, which the flag's own check reports.
func taintsOf(config pyvalue.Value) (taints map[string]string, repeated []string) {
	taints = map[string]string{}
	for taint := range strings.SplitSeq(strings.Join(taintElements(config), ","), ",") {
		key, rest, _ := strings.Cut(taint, "=")
		value, effect, whole := strings.Cut(rest, ":")
		if !whole {
			continue
		}
		id := TaintID(key, effect)
		if _, seen := taints[id]; seen {
			repeated = append(repeated, id)
		}
		taints[id] = value
	}
	return taints, repeated
}

// checkTaints finds what the kubelet's flag takes, and a new Node then does not get.
func (s *Set) checkTaints(g *group) (findings diag.Findings) {
	_, repeated := taintsOf(g.config)
	for _, id := range repeated {
		key, effect := SplitTaintID(id)
		findings = append(findings, s.about(g.name, checkEdit, diag.Error,
			fmt.Sprintf("%s has two taints with the key %s and the effect %s, and the API refuses such a Node", taintsKey, key, effect), "keep one"))
	}
	if elements := taintElements(g.config); len(elements) > 1 {
		joined := strings.Join(slices.DeleteFunc(elements, func(element string) bool { return element == "" }), ",")
		findings = append(findings, s.about(g.name, checkEdit, diag.Warning,
			taintsKey+" has several elements. okdup puts all their taints on the Nodes, but a kubelet registers with only the last element's",
			"write "+list(joined).Repr()))
	}
	return findings
}
