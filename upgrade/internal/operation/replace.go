package operation

import (
	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// replaceNodes rebuilds workers on bare hosts of the same names.
func replaceNodes(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	for _, name := range r.Hosts {
		if listed := listedHost(c, name); listed != nil && (listed.Master || listed.Etcd) {
			return rebuildControlPlane(c, r, name)
		}
	}
	if refused := refuseNodeWork(c, true); refused != nil {
		return nil, refused
	}
	hosts, refused := newcomersAmong(c, r.Hosts, refuseReplacing)
	if refused != nil {
		return nil, refused
	}
	return replacement(openOf(c, journal.Replacement), r, hosts), nil
}

func replacement(c *facts.Cluster, r Request, hosts []*facts.Host) *Operation {
	op := joining(c, r, journal.Replacement, facts.Replacing, hosts)
	op.Wording = Wording{
		Title: "Replacement of nodes", Headline: "Replace " + checks.Few(r.Hosts),
		Complete: "Every node is rebuilt, and Ready.", Incomplete: "Not every node is rebuilt yet.",
	}
	for _, h := range hosts {
		if node := c.NodeOf(h); node != nil && !h.Arriving() {
			op.Questions.Leaving = append(op.Questions.Leaving, node)
		}
	}
	op.Checks = append(op.Checks, checks.LostPods(op.Questions.Leaving), checks.LostVolumes)
	return op
}

func refuseReplacing(c *facts.Cluster, h *facts.Host) (message, fix string) {
	node := c.NodeOf(h)
	switch {
	case h.Standing() == facts.Replacing:
	case h.Standing() != facts.Bare || node == nil:
		return "the cluster has no Node named " + h.Kubelet.NodeName + " whose machine is lost",
			"add the host with 'okdup nodes add'; if its Node has another name, give that in openshift_kubelet_name_override"
	case facts.Reports(node):
		return "a kubelet still reports as " + node.Metadata.Name + ", so its pods would run twice", "switch the old machine off, and wait until the Node's state is Unknown"
	}
	return "", ""
}
