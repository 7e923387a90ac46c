package checks

import (
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

func (j *judge) oldNetworkPods(h *facts.Host) []string {
	return podNames(j.OldNetworkPods(h), func(*kube.Pod) bool { return true })
}

func networkPods(j *judge) {
	if j.Update != nil {
		return
	}
	drains := &judge{Input: j.Input}
	for _, h := range j.Where(j.Chosen) {
		if old := j.oldNetworkPods(h); len(old) > 0 {
			drains.drained = append(drains.drained, h)
			j.warn("network-pods", h, "these pods run another image than their DaemonSet names, so the node is drained again to replace them: "+few(old),
				"none; to leave them for later, leave the node out with --limit")
		}
	}
	drains.run([]func(*judge){barePods, budgets, room})
	for _, finding := range drains.findings {
		if !slices.ContainsFunc(j.findings, func(known diag.Finding) bool { return known.Host == finding.Host && known.Message == finding.Message }) {
			j.findings = append(j.findings, finding)
		}
	}
}

// NetworkPods is apart from After, since a run that leaves a converted node out has not failed by that.
func NetworkPods(in Input) []Result {
	if in.API == nil || in.AtLast() || !slices.ContainsFunc(facts.NetworkSets, func(set kube.Ref) bool { _, exists := in.API.DaemonSets[set.Name]; return exists }) {
		return nil
	}
	return in.verify([]aspect{{"network-pods", "no sdn or ovs pod runs an older image than its DaemonSet", true, func(j *judge) {
		for _, h := range j.expected() {
			if old := j.oldNetworkPods(h); len(old) > 0 {
				j.refuse("", h, "these pods run an old image: "+few(old), finish)
			}
		}
	}}})
}
