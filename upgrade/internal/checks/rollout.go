package checks

import (
	"crypto/md5"
	"fmt"
	"maps"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// BeforeRollout judges a change to the node groups. moves says, for each host that gets a new
// configuration, what that means for it.
func BeforeRollout(in Input, moves map[*facts.Host]nodegroup.Impact) diag.Findings {
	j := newJudge(in)
	if j.API == nil {
		return nil
	}
	j.drained = j.Where(func(h *facts.Host) bool { return len(moves[h].Disruptive) > 0 && !h.Moving() })
	j.run([]func(*judge){barePods, podLimits, budgets, sharedBudgets, slowPods, room, unmanagedFollowers})
	j.nodeDrift(moves)
	j.undrained(moves)
	if len(moves) > 0 {
		j.judgeSelectors(func(h *facts.Host) map[string]string { return moves[h].Dropped })
	}
	return j.findings
}

// undrained finds the moves that were begun without a drain and need one now. Their kubelets may be dead, and could not finish it.
func (j *judge) undrained(moves map[*facts.Host]nodegroup.Impact) {
	for _, h := range j.Where((*facts.Host).Moving) {
		if node, keys := j.NodeOf(h), moves[h].Disruptive; len(keys) > 0 && node != nil && !node.Spec.Unschedulable && len(j.Nodes()) > 1 {
			j.refuse("node-undrained", h, "a run stopped while it moved the node without a drain, and these changes need one: "+few(keys),
				"apply the inventory without them first, or drain the node yourself")
		}
	}
}

// nodeDrift finds the nodes whose file is not that of the ConfigMap which they follow.
func (j *judge) nodeDrift(moves map[*facts.Host]nodegroup.Impact) {
	for _, h := range j.Nodes() {
		live, exists := j.API.ConfigMaps[h.Follows()]
		settled, _ := h.Settled()
		_, moved := moves[h]
		if h.Moving() || !exists {
			continue
		}
		keys := nodegroup.ImpactOf(settled.Files, live.Data).Keys
		switch message := fmt.Sprintf("the node's file differs from its ConfigMap, %s, in %s", h.Follows(), few(keys)); {
		case len(keys) > 0 && moved:
			j.refuse("node-drift", h, message+", and the rollout would overwrite it",
				"see it with 'okdup diff'; carry it over in the group's edits, or give it up with --skip-check node-drift")
		case len(keys) > 0:
			j.warn("node-drift", h, message, "carry it over in the group's edits: the sync pod overwrites the file when it next starts")
		}
	}
}

// unmanagedFollowers goes by the checksum, since okdup cannot read a host that the inventory lacks.
func unmanagedFollowers(j *judge) {
	listed := map[string]bool{}
	for _, h := range j.Nodes() {
		listed[h.Kubelet.NodeName] = true
	}
	// A group is not written while one of its hosts is unread.
	unread := map[string]int{}
	for _, h := range j.Settings.Hosts {
		unread[h.Group]++
	}
	for _, h := range j.Hosts {
		unread[h.Group]--
	}
	for _, group := range j.Groups {
		live, exists := j.API.ConfigMaps[group.Name]
		var names []string
		for _, node := range j.API.Nodes {
			config, name := live.Data[nodegroup.NodeConfigKey], node.Metadata.Name
			sums := []string{fmt.Sprintf("%x", md5.Sum([]byte(config))), fmt.Sprintf("%x", md5.Sum([]byte(config+"nodeName: "+name+"\n")))}
			if !listed[name] && slices.Contains(sums, node.Metadata.Annotations[facts.ChecksumAnnotation]) {
				names = append(names, name)
			}
		}
		if exists && len(names) > 0 && !maps.Equal(live.Data, group.Data) && unread[group.Name] == 0 {
			j.refuse("unmanaged-followers", nil, fmt.Sprintf("these Nodes follow %s and are not in the inventory, so they would restart together when it is written: %s", group.Name, few(names)),
				"add them to [nodes], or accept that with --skip-check unmanaged-followers")
		}
	}
}
