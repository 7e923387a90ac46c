package checks

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// nodeNames makes sure that each host keeps the one Node that it has.
func nodeNames(j *judge) {
	owner := map[string]string{}
	for _, h := range j.Nodes() {
		name := h.Kubelet.NodeName
		switch {
		case j.NodeOf(h) == nil && j.Journal.SavedNode(name) != nil:
			j.warn("node-name", h, fmt.Sprintf("the Node %s was being made anew when a run stopped", name), "none: apply makes it again, as the journal has it")
		case j.NodeOf(h) == nil:
			j.refuse("node-name", h, fmt.Sprintf("the cluster has no Node named %s", name), "start the host's node service, or take the host out of [nodes]")
		case owner[name] != "":
			j.refuse("node-name", h, fmt.Sprintf("the host is the Node %s, and so is %s", name, owner[name]), "list each machine under one name")
		case h.NameOverride != "" && !strings.EqualFold(h.NameOverride, name):
			j.refuse("node-name", h, fmt.Sprintf("openshift_kubelet_name_override is %s, which would rename the Node %s", h.NameOverride, name),
				"set openshift_kubelet_name_override="+name)
		case h.NameOverride == "" && h.NeedsNameOverride() && h.Follows() == "":
			j.warn("node-name", h, fmt.Sprintf("3.10 would name the node after the host, %s, so okdup keeps the name %s in %s", h.Hostname, name, facts.NameOverride),
				"for openshift-ansible's sake, add openshift_kubelet_name_override="+name+" to the host's line")
		}
		owner[name] = h.Name
	}
}

// Bootstrapping finds the nodes that bootstrap at 3.9. They would pass for half converted, and so be neither held nor
// stopped. No waiver applies. Leaving one out does not keep 3.10's pods off it, so that only lets an upgrade finish.
func Bootstrapping(c *facts.Cluster, chosen func(*facts.Host) bool) diag.Findings {
	j := &judge{}
	begun := !c.MastersUntouched()
	for _, h := range c.Nodes() {
		if !h.BootstrapsAt39() {
			continue
		}
		severity, fix := diag.Error, useAnsible
		switch {
		case begun && h.Worker() && !chosen(h):
			severity, fix = diag.Warning, "replace the host after the upgrade"
		case begun && h.Worker():
			fix = "finish the upgrade with --limit 'all:!" + h.Name + "', and then replace the host"
		case begun:
			fix = "go back with 'okdup rollback', and " + useAnsible
		case h.Worker():
			fix = "take the host out of the inventory, which leaves its Node at 3.9, and replace it after the upgrade; or " + useAnsible
		}
		j.add(severity, "unsupported-bootstrap", h, fmt.Sprintf("the 3.9 node fetches its configuration from the masters (--bootstrap-config-name in its unit, or BOOTSTRAP_CONFIG_NAME in %s), "+
			"and okdup cannot convert such a node", facts.Sysconfig(h.NodeUnit())), fix)
	}
	return j.findings
}

func nodeHealth(j *judge) {
	for _, h := range j.Nodes() {
		node := j.NodeOf(h)
		if node == nil {
			continue
		}
		if !node.Ready() {
			j.unhealthy("node-ready", h, "the node is not Ready: "+node.Status.Conditions.Get("Ready").Message, "repair it, or waive this check and leave the host out with --limit")
		}
		if node.Spec.Unschedulable && !h.NodeConverted() && j.Chosen(h) && !j.Journal.Has(journal.Cordoned, "", node.Metadata.Name) {
			j.add(diag.Info, "cordoned", h, "the node is cordoned, and will be left so", "uncordon it yourself when it should take pods")
		}
	}
}

// strangers finds the Nodes that no host of the inventory is.
func strangers(j *judge) {
	if len(j.Hosts) < len(j.Settings.Hosts) {
		return
	}
	listed := map[string]bool{}
	for _, h := range j.Nodes() {
		listed[h.Kubelet.NodeName] = true
	}
	var unlisted []string
	for _, node := range j.API.Nodes {
		if !listed[node.Metadata.Name] {
			unlisted = append(unlisted, node.Metadata.Name)
		}
	}
	if len(unlisted) > 0 {
		j.warn("unlisted-nodes", nil, "these Nodes are not in the inventory, and okdup leaves them as they are: "+few(unlisted), "add them to [nodes], or delete the Nodes if they are gone")
	}
}

func nodeSelection(j *judge) {
	rollout := j.Settings.Rollout
	if rollout.Selector == nil {
		return
	}
	for _, node := range j.API.Nodes {
		if rollout.Selector.Matches(labels.Set(node.Metadata.Labels)) {
			return
		}
	}
	j.findings = append(j.findings, diag.Finding{
		Check: "node-selection", Severity: diag.Error, File: rollout.SelectorAt.File, Line: rollout.SelectorAt.Line,
		Message: fmt.Sprintf("openshift_upgrade_nodes_label is %s, which no node has", rollout.Selector), Fix: "see the labels with: oc get nodes --show-labels",
	})
}

// few lists the first names and counts the rest.
func few(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
