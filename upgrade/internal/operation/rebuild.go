package operation

import (
	"cmp"
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/etcd"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/rebuild"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// rebuildControlPlane replaces a master or an etcd member whose host is bare, or only the member of a host that is otherwise whole.
func rebuildControlPlane(c *facts.Cluster, r Request, name string) (*Operation, diag.Findings) {
	open, h := openReplacement(c, name), cmp.Or(outsider(c, name), c.Host(name))
	// Beside a single survivor, the API is down between the member's addition and its start.
	resumes := h != nil && steps.JoiningEtcd(open.Journal, h)
	if refused := refuseRebuilding(c, r, h, resumes); refused != nil {
		return nil, refused
	}
	lost, donors := h.Standing() != facts.Joined, donorsFor(c, h)
	if !lost && !h.EtcdDown() && !resumes {
		return replacement(open, r, nil), nil
	}
	if h.Etcd && donors.Member == nil {
		return nil, refusal("etcd-health", "no other member is left to join", "bring etcd back on the hosts that there are: okdup restore BACKUP")
	}
	op := onNodes(target.Present(c).On(open), r, journal.Replacement, r.Hosts)
	switch {
	case lost && h.Node && c.API != nil:
		op = replacement(open, r, []*facts.Host{h})
	case lost:
		op.View = op.View.On(open.Admit([]*facts.Host{h}))
		op.Questions.Newcomers = []facts.Blueprint{{Hosts: []*facts.Host{h}, Model: donors.Member}}
	}
	op.Wording = Wording{Title: "Replacement of a master or etcd member", Headline: "Rebuild " + name, Complete: name + " is rebuilt, and serves."}
	op.Questions.Donors = donors
	op.Rules.WithoutAPI, op.GoesOnWithAPI = resumes, resumes

	var work steps.Rebuilding
	var failure error
	op.Stages = func(v *target.View, _ func(*facts.Host) bool) []steps.Stage {
		// Each signing gives other certificates, so the files are made once.
		if work.Host == nil {
			work, failure = rebuildingOf(v, r, h, donors)
		}
		return work.Stages()
	}
	op.Checks = slices.Concat(op.Checks[len(checks.ControlPlaneHealth):], []checks.Check{func(c *checks.Checker) { checks.Rebuilding(c, h, r.Saved[name], failure) }})
	op.Prove = proveServing
	return op, nil
}

func refuseRebuilding(c *facts.Cluster, r Request, h *facts.Host, resumes bool) diag.Findings {
	switch {
	case len(r.Hosts) > 1:
		return refusal("order", "a master or an etcd member is rebuilt on its own", "name one host")
	case h == nil:
		return refusal("connection", r.Hosts[0]+" cannot be read", "install a bare host under that name")
	case resumes:
		return nil
	}
	if refused := refuseNodeWork(c, true); refused != nil {
		return refused
	}
	switch node := c.NodeOf(h); {
	case c.Foreign(h):
		return diag.Findings{refuseHost(h.Name, "foreign-host", "the host belongs to another cluster", "install its operating system afresh")}
	case c.EtcdBeganAfresh() && slices.Contains(c.Survivors(), h):
		return diag.Findings{refuseHost(h.Name, "etcd-data", "the other members seem to have started afresh, so this one may have the only data", "bring that back: okdup restore --from-member")}
	case h.Standing() == facts.Bare && node != nil && facts.Reports(node):
		message, fix := refuseReplacing(c, h)
		return diag.Findings{refuseHost(h.Name, "node-name", message, fix)}
	}
	return nil
}

// donorsFor prefers a member that is healthy, and then one of the host's own kind.
func donorsFor(c *facts.Cluster, h *facts.Host) (donors facts.Donors) {
	if h.Master && h.Standing() != facts.Joined {
		donors.Master = c.FirstMaster()
	}
	others := c.Where(func(other *facts.Host) bool { return other.Etcd && other.Name != h.Name })
	if !h.Etcd || len(others) == 0 {
		return donors
	}
	rank := map[bool]int{true: 1}
	donors.Member = slices.MaxFunc(others, func(a, b *facts.Host) int {
		return cmp.Or(rank[b.EtcdDown()]-rank[a.EtcdDown()], rank[a.Master == h.Master]-rank[b.Master == h.Master])
	})
	return donors
}

func rebuildingOf(v *target.View, r Request, h *facts.Host, donors facts.Donors) (steps.Rebuilding, error) {
	work := steps.Rebuilding{Host: h, Donor: donors.Member, Standing: facts.Replacing}
	if h.Standing() == facts.Joining || h.Standing() == facts.Bare && v.NodeOf(h) == nil {
		work.Standing = facts.Joining
	}
	order := rebuild.Order{Host: h, Donors: donors, Donation: v.Answers.Donation, Saved: r.Saved, Now: r.Now}
	if intake := v.Answers.Intakes[h.Name]; intake != nil {
		order.Address = intake.Address
	}
	var masterErr, memberErr error
	if donors.Master != nil {
		work.Master = &rebuild.Master{}
		*work.Master, masterErr = order.BuildMaster()
	}
	if donors.Member != nil {
		survivors := slices.DeleteFunc(slices.Clone(order.Members), func(m etcd.Member) bool {
			return !slices.ContainsFunc(v.Members(), func(other *facts.Host) bool { return other.Name != h.Name && other.IsMember(m) })
		})
		work.Member = &rebuild.Member{}
		*work.Member, memberErr = order.BuildMember(survivors)
	}
	return work, cmp.Or(masterErr, memberErr)
}

// refuseLostControlPlane keeps other operations from a cluster that lacks a master or a member.
func refuseLostControlPlane(c *facts.Cluster, r Request) (refused diag.Findings) {
	if r.Command == Replace {
		return nil
	}
	for _, h := range c.LostControlPlane() {
		refused = append(refused, refuseHost(h.Name, "host-lost", "the host is not the master or etcd member that it was", "rebuild it first: okdup nodes replace "+h.Name))
	}
	return refused
}
