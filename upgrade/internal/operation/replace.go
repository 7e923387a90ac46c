package operation

import (
	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// replaceNodes rebuilds workers on bare hosts of the same names.
func replaceNodes(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	if name := controlPlaneAmong(c, r.Hosts); name != "" {
		return rebuildControlPlane(c, r, name)
	}
	if refused := refuseNodeWork(c, true); refused != nil {
		return nil, refused
	}
	hosts, refused := newcomersAmong(c, r.Hosts, refuseReplacing)
	if refused != nil {
		return nil, refused
	}
	return replacement(openReplacement(c, ""), r, hosts), nil
}

// openReplacement is like openOf, for one master or member, or else for the workers. None may close another's record.
func openReplacement(c *facts.Cluster, controlPlane string) *facts.Cluster {
	concerns := func(span journal.Span) bool {
		return controlPlaneAmong(c, c.Journal.Of(span.ID).Opening().Hosts) == controlPlane
	}
	if last := c.Journal.History().Of(journal.Replacement).Where(concerns).Last(); last.ID != "" && last.Open() {
		return c.WithJournal(c.Journal.Of(last.ID))
	}
	return c.WithJournal(c.Journal.None())
}

// controlPlaneAmong is the first master or member of some hosts, or empty.
func controlPlaneAmong(c *facts.Cluster, names []string) string {
	for _, name := range names {
		if listed := listedHost(c, name); listed != nil && (listed.Master || listed.Etcd) {
			return name
		}
	}
	return ""
}

// endReplacement keeps the record open while it has the cordon and the saved Node of a host that an earlier run has left.
func endReplacement(v *target.View) Ending {
	for _, h := range v.Outside {
		if node := v.NodeOf(h); node != nil && v.Journal.Has(journal.Cordoned, "", node.Metadata.Name) {
			return Ending{Complete: true}
		}
	}
	return ending(journal.Closed)(v)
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
	op.End = endReplacement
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
