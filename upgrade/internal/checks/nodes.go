package checks

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// nodeNames makes sure that each host keeps the one Node that it has.
func nodeNames(c *Checker) {
	owner := map[string]string{}
	for _, h := range c.Nodes() {
		name := h.Kubelet.NodeName
		switch {
		case c.NodeOf(h) == nil && c.Journal.SavedNode(name) != nil:
			c.Warn("node-name", h, fmt.Sprintf("the Node %s was being made anew when a run stopped", name), "none: apply makes it again, as the journal has it")
		case c.NodeOf(h) == nil:
			c.nodeGone(h)
		case owner[name] != "":
			c.Refuse("node-name", h, fmt.Sprintf("the host is the Node %s, and so is %s", name, owner[name]), "list each machine under one name")
		case h.NameOverride != "" && !strings.EqualFold(h.NameOverride, name):
			c.Refuse("node-name", h, fmt.Sprintf("openshift_kubelet_name_override is %s, which would rename the Node %s", h.NameOverride, name),
				"set openshift_kubelet_name_override="+name)
		case h.NameOverride == "" && h.NeedsNameOverride() && h.ConfigMapName() == "":
			c.Warn("node-name", h, fmt.Sprintf("%s would name the node after the host, %s, so okdup keeps the name %s in %s", c.Release, h.Hostname, name, facts.NameOverride),
				"for openshift-ansible's sake, add openshift_kubelet_name_override="+name+" to the host's line")
		}
		owner[name] = h.Name
	}
}

func nodeHealth(c *Checker) {
	for _, h := range c.Nodes() {
		node := c.NodeOf(h)
		if node == nil {
			continue
		}
		if !node.Ready() {
			c.Unhealthy("node-ready", h, "the node is not Ready: "+node.Status.Conditions.Get("Ready").Message, "repair it, or waive this check and leave the host out with --limit")
		}
		if node.Spec.Unschedulable && c.Impact.On(h).Out && !c.Journal.Has(journal.Cordoned, "", node.Metadata.Name) {
			c.Add(diag.Info, "cordoned", h, "the node is cordoned, and will be left so", "uncordon it yourself when it should take pods")
		}
	}
}

// nodesOutsideInventory finds the Nodes that no host of the inventory is.
func nodesOutsideInventory(c *Checker) {
	if !c.AllRead() {
		return
	}
	listed := map[string]bool{}
	for _, h := range slices.Concat(c.Nodes(), c.Outside) {
		if h.Readable() {
			listed[h.Kubelet.NodeName] = true
		}
	}
	var unlisted []string
	for _, node := range c.API.Nodes {
		if !listed[node.Metadata.Name] {
			unlisted = append(unlisted, node.Metadata.Name)
		}
	}
	if len(unlisted) > 0 {
		c.Warn("unlisted-nodes", nil, "these Nodes are not in the inventory, and okdup leaves them as they are: "+Few(unlisted), "add them to [nodes], or delete the Nodes if they are gone")
	}
}

func nodeSelection(c *Checker) {
	rollout := c.Settings.Rollout
	if rollout.Selector == nil {
		return
	}
	for _, node := range c.API.Nodes {
		if rollout.Selector.Matches(labels.Set(node.Metadata.Labels)) {
			return
		}
	}
	c.findings = append(c.findings, diag.Finding{
		Check: "node-selection", Severity: diag.Error, File: rollout.SelectorAt.File, Line: rollout.SelectorAt.Line,
		Message: fmt.Sprintf("openshift_upgrade_nodes_label is %s, which no node has", rollout.Selector), Fix: "see the labels with: oc get nodes --show-labels",
	})
}

// Few lists the first names and counts the rest.
func Few(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}

// nodeGone refuses only where the run would wait for a Node that nothing brings back.
func (c *Checker) nodeGone(h *facts.Host) {
	message := "the cluster has no Node named " + h.Kubelet.NodeName
	fix := fmt.Sprintf("restart %s on the host, which registers it again; or take the host out of [nodes]", h.NodeUnit())
	effects := c.Impact.On(h)
	switch {
	case c.PartWay(h) && effects.NodeStarts && effects.Move == nil:
		c.Warn("node-name", h, message, "none: the host's turn was interrupted, and its kubelet registers again when apply starts it")
	case c.Chosen(h) || h.Master:
		c.Refuse("node-name", h, message, fix)
	default:
		c.Warn("node-name", h, message, fix)
	}
}
