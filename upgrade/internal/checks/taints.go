package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
)

// ignoredTaints reports a group's taints that a Node lacks: a kubelet applies register-with-taints only as it creates its Node.
func (c *Checker) ignoredTaints() {
	const cause = "register-with-taints takes effect only when a Node is first registered"
	wanted := map[string][]string{}
	for _, group := range c.Groups() {
		if config, err := yamledit.Parse([]byte(group.Data[nodegroup.NodeConfigKey])); err == nil {
			wanted[group.Name] = registeredTaints(config)
		}
	}
	for _, h := range c.ChosenNodes() {
		node := c.NodeOf(h)
		if node == nil {
			continue
		}
		for _, taint := range wanted[h.Group] {
			if !hasTaint(node, taint) {
				c.Warn(NoEffect, h, fmt.Sprintf("%s, so this one does not get %s", cause, taint), "taint it yourself: oc adm taint node NODE --overwrite "+taint)
			}
		}
		for _, taint := range registeredTaints(h.Kubelet.Config) {
			if hasTaint(node, taint) && !slices.Contains(wanted[h.Group], taint) {
				c.Warn(NoEffect, h, fmt.Sprintf("%s, so this one keeps %s", cause, taint), "remove it yourself, with: oc adm taint")
			}
		}
	}
}

func registeredTaints(config *yamledit.Document) []string {
	joined := strings.Join(config.Strings(yamledit.At("kubeletArguments.register-with-taints")), ",")
	return strings.FieldsFunc(joined, func(c rune) bool { return c == ',' })
}

func hasTaint(node *kube.Node, spelt string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t kube.Taint) bool { return t.Key+"="+t.Value+":"+t.Effect == spelt })
}
