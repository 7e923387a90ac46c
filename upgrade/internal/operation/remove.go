package operation

import (
	"cmp"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// removeNodes takes workers out of the cluster, whether their hosts answer or not.
func removeNodes(c *facts.Cluster, r Request) (*Operation, diag.Findings) {
	if refused := refuseNodeWork(c, true); refused != nil {
		return nil, refused
	}
	var l leavers
	for _, name := range r.Hosts {
		l.add(c, name)
	}
	if l.refused != nil {
		return nil, l.refused
	}
	t := target.Present(c)
	t.Goal = gone{names: r.Hosts}
	op := onNodes(t.On(openOf(c, journal.Removal).Admit(l.outside)), r, journal.Removal, r.Hosts)
	op.Wording = Wording{
		Title: "Removal of nodes", Headline: "Remove " + checks.Few(r.Hosts),
		Complete: "The cluster no longer has " + checks.Few(r.Hosts) + ".", Incomplete: "Not every node is removed yet.",
	}
	stillMember := func(in steps.Input) bool { return in.Host.Standing() != facts.Removed }
	op.Stages = fixed([]steps.Stage{
		steps.OnCluster(steps.Prepare, steps.SnapshotEtcd),
		steps.AllAtOnce(steps.Prepare, "archive-config", op.Chosen, steps.If(stillMember, steps.ArchiveConfig)),
		steps.OnCluster(steps.Nodes, steps.DeleteLostNodes(l.lost)),
		steps.LeaveTurn(op.Chosen),
	})
	op.Questions.Leaving = l.nodes
	op.Checks = append(op.Checks, checks.Leaving(l.nodes), checks.LostPods(l.lost), func(c *checks.Checker) { c.Report(l.unreached...) })
	var names []string
	for _, node := range l.nodes {
		names = append(names, node.Metadata.Name)
	}
	op.Prove = func(in checks.Input) []checks.Result { return in.Verify([]checks.Aspect{checks.NodesGone(names)}) }
	end := op.End
	op.End = func(v *target.View) Ending {
		ending := end(v)
		if slices.ContainsFunc(r.Hosts, func(name string) bool { return listedHost(c, name) != nil }) {
			ending.Notice = "Its volumes, images and logs are still on each host. Take the hosts out of the inventory."
		}
		return ending
	}
	return op, nil
}

// leavers sorts the names of a removal.
type leavers struct {
	// outside has the hosts that are no whole nodes, and still have something to remove.
	outside []*facts.Host
	// nodes has all their Nodes, and lost those whose kubelets okdup cannot stop.
	nodes, lost        []*kube.Node
	unreached, refused diag.Findings
}

func (l *leavers) add(c *facts.Cluster, name string) {
	listed, h := listedHost(c, name), cmp.Or(c.Host(name), outsider(c, name))
	switch {
	case listed != nil && (listed.Master || listed.Etcd):
		l.refuseControlPlane(name)
	case listed == nil && c.API.Node(name) == nil:
		l.refuseUnlessRemoved(c, name, unknownHost(c, name, "name a host of the inventory, or a Node"))
	case listed == nil:
		l.addUnreached(name, c.API.Node(name), "the inventory does not list the host")
	case (h == nil || !h.Readable()) && c.API.LikelyNode(listed) == nil:
		l.refuseUnlessRemoved(c, name, refuseHost(name, "unknown-host", "the host does not answer, and no Node has its name or address",
			"if 'oc get nodes' lists it under another name, give that name; otherwise just take it out of the inventory"))
	case h == nil || !h.Readable():
		l.addUnreached(name, c.API.LikelyNode(listed), "the host does not answer")
	case c.Foreign(h):
		l.refused = append(l.refused, refuseHost(name, "foreign-host", "the host belongs to another cluster", "take it out of the inventory"))
	case h.Standing() == facts.Bare:
		l.addLost(name, c.NodeOf(h))
	default:
		if h.Standing() != facts.Joined {
			l.outside = append(l.outside, h)
		}
		if node := c.NodeOf(h); node != nil {
			l.nodes = append(l.nodes, node)
		}
	}
}

// refuseUnlessRemoved lets a removal be run again once its Node is gone.
func (l *leavers) refuseUnlessRemoved(c *facts.Cluster, name string, refusal diag.Finding) {
	for _, earlier := range c.Journal.History().Of(journal.Removal) {
		if slices.Contains(c.Journal.Of(earlier.ID).Opening().Hosts, name) {
			return
		}
	}
	l.refused = append(l.refused, refusal)
}

func (l *leavers) refuseControlPlane(name string) {
	l.refused = append(l.refused, refuseHost(name, "control-plane-host", "the host is a master or an etcd member, and okdup removes only workers", "name a worker"))
}

// addLost takes a nil Node for one that is gone already.
func (l *leavers) addLost(name string, node *kube.Node) {
	switch {
	case node == nil:
	case node.Metadata.Labels["node-role.kubernetes.io/master"] != "":
		l.refuseControlPlane(name)
	case facts.Reports(node):
		l.refused = append(l.refused, refuseHost(name, "node-alive", "okdup cannot reach the kubelet of "+node.Metadata.Name+", which still runs and would register again",
			"list its host and let okdup reach it; or switch the machine off, and wait until the Node's state is Unknown"))
	default:
		l.nodes, l.lost = append(l.nodes, node), append(l.lost, node)
	}
}

func (l *leavers) addUnreached(name string, node *kube.Node, why string) {
	const check = "host-unreached"
	l.addLost(name, node)
	l.unreached = append(l.unreached, diag.Finding{
		Check: check, Severity: diag.Error, Host: name,
		Message: why + ", so okdup cannot stop its pods or take its credentials. If the machine still runs, its pods could run twice",
		Fix:     "make sure that it is off for good, then go on with --skip-check " + check,
	})
}

// gone is the Goal of a removal. A host arrives there once it has neither credentials nor a Node.
type gone struct {
	target.Stay
	names []string
}

func (g gone) NodeArrived(v *target.View, h *facts.Host) bool {
	return !slices.Contains(g.names, h.Name) || h.Retired() && !v.Journal.InAnyTurn(h.Name)
}

func (gone) AsFound(*target.View, *facts.Host) bool { return true }
