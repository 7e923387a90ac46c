package checks

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/memo"
	"github.com/okdup/okdup/internal/yamledit"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// selection is one way of choosing nodes, and all that use it.
type selection struct {
	spec  kube.PodSpec
	users []string
}

// selections lists the choices of the default selector, the projects, the workloads and the pods, by their text.
func (c *Checker) selections() map[string]*selection {
	all := map[string]*selection{}
	add := func(spec kube.PodSpec, user string) {
		text := spec.NodeChoice()
		if all[text] == nil {
			all[text] = &selection{spec: spec}
		}
		if !slices.Contains(all[text].users[max(0, len(all[text].users)-1):], user) {
			all[text].users = append(all[text].users, user)
		}
	}
	addText := func(selector, user string) {
		if set, err := labels.ConvertSelectorToLabelsMap(selector); err == nil {
			add(kube.PodSpec{NodeSelector: set}, user)
		}
	}
	addText(c.FirstMaster().ControlPlane.Config.Text(yamledit.At("projectConfig.defaultNodeSelector")), "the default node selector")
	for _, project := range c.Preflight.Namespaces {
		addText(project.Metadata.Annotations["openshift.io/node-selector"], "the project "+project.Metadata.Name)
	}
	for _, workload := range c.Preflight.Workloads {
		add(workload.Spec.Template.Spec, workload.Metadata.ID())
	}
	// A pod's selector is its workload's and its project's together, which may match less than either.
	named := maps.Clone(all)
	choices := memo.New((*kube.PodSpec).NodeChoice)
	for _, pod := range c.API.Pods {
		if pod.Drains() && named[choices.Of(pod.Spec.PodSpec)] == nil {
			add(*pod.Spec.PodSpec, "pods in "+pod.Metadata.Namespace)
		}
	}
	delete(all, "")
	return all
}

// NodeSelectors finds selectors that would match no node. The sync pod adds and overwrites a group's labels, and only a move or a change of a host's own removes any.
func NodeSelectors(c *Checker) {
	byGroup := map[string]map[string]string{}
	for _, group := range c.Groups() {
		byGroup[group.Name] = nodegroup.ImpactOf(nil, group.Data).Added
	}
	byNode, dropped := map[string]map[string]string{}, map[string]map[string]string{}
	own, edits := map[string]map[string]string{}, map[string]*nodegroup.MarkEdit{}
	for _, h := range c.Where(func(h *facts.Host) bool { return h.Node && c.GroupName(h.Host) != "" }) {
		byNode[h.Kubelet.NodeName] = byGroup[c.GroupName(h.Host)]
		wanted, _ := c.WantedMarks(h)
		own[h.Kubelet.NodeName] = wanted.Labels
		edits[h.Kubelet.NodeName] = c.Impact.On(h).Marks
		if move := c.Impact.On(h).Move; move != nil {
			dropped[h.Kubelet.NodeName] = move.Dropped
		}
	}
	var now, upgraded, remade []map[string]string
	for _, node := range c.API.Nodes {
		after, again := map[string]string{}, map[string]string{}
		given, inGroup := byNode[node.Metadata.Name]
		for key, value := range node.Metadata.Labels {
			after[key] = value
			if nodegroup.KubeletsOwnLabel(key) || !inGroup {
				again[key] = value
			}
		}
		maps.DeleteFunc(after, func(key, value string) bool {
			gone, found := dropped[node.Metadata.Name][key]
			return found && gone == value
		})
		if edit := edits[node.Metadata.Name]; edit != nil {
			after = facts.Marked(&kube.Node{Metadata: kube.Meta{Labels: after}}, *edit).Metadata.Labels
		}
		maps.Copy(again, own[node.Metadata.Name])
		maps.Copy(after, given)
		maps.Copy(again, given)
		now, upgraded, remade = append(now, node.Metadata.Labels), append(upgraded, after), append(remade, again)
	}
	selections := c.selections()
	for _, text := range slices.Sorted(maps.Keys(selections)) {
		switch s := selections[text]; {
		case !slices.ContainsFunc(now, s.spec.Chooses):
		case !slices.ContainsFunc(upgraded, s.spec.Chooses):
			c.Refuse("node-selector", nil, fmt.Sprintf("once the nodes have their groups' labels, none will match %s, which is used by %s", text, Few(s.users)),
				"give some group these labels, or change the selector first")
		case !slices.ContainsFunc(remade, s.spec.Chooses):
			c.Warn("node-selector", nil, fmt.Sprintf("no group matches %s, which is used by %s; the nodes keep their labels, but one that is added or registers again will not get them", text, Few(s.users)),
				"add the labels to a group; 'okdup groups suggest' writes groups that have them")
		}
	}
}
