package checks

import (
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

const newHosts = "new-hosts"

// outsiders tells of the listed hosts that an operation leaves alone, since they are no part of the cluster.
func outsiders(c *Checker) {
	for _, h := range c.Outside {
		switch {
		case !h.Readable():
			c.Warn(newHosts, h, "the host is in [new_nodes] and cannot be read, so it is left alone", "once it answers, "+c.adding())
		case c.Foreign(h):
			c.Warn(newHosts, h, "the host belongs to another cluster, so it is left alone", "take it out of the inventory")
		case c.HalfRemoved(h):
			c.Warn("removed-host", h, "the host's removal is not finished", "finish it: okdup nodes remove "+h.Name)
		case h.Standing() == facts.Removed:
			c.Warn("removed-host", h, "the host has been removed from the cluster", "take it out of the inventory, or add it again: okdup nodes add "+h.Name)
		case !h.PlainWorker():
			c.Warn("host-lost", h, "the host is not the master or etcd member that it was", "rebuild it: okdup nodes replace "+h.Name)
		case h.Standing() == facts.Joining:
			c.Warn(newHosts, h, "the host has begun to join and has not finished, so it is left alone", "go on with: okdup nodes add")
		case Lost(c.Cluster, h):
			c.Warn("host-lost", h, "the host is not the machine that its Node had, so it is left alone", "rebuild the node there: okdup nodes replace "+h.Name)
		default:
			c.Warn(newHosts, h, "the host is not a node yet, so it is left alone", c.adding())
		}
	}
}

// Lost reports whether a host that is set aside stands in the place of the machine of a Node, a master or a member.
func Lost(c *facts.Cluster, h *facts.Host) bool {
	return !h.PlainWorker() || h.Standing() == facts.Replacing || h.Standing() == facts.Bare && c.NodeOf(h) != nil
}

func (c *Checker) adding() string {
	if c.RunningRelease() == release.Oldest {
		return "add it after the upgrade: okdup nodes add"
	}
	return "add it: okdup nodes add"
}

// UnreadNewHosts is for a plan that connects to nothing.
func UnreadNewHosts(s *settings.Settings) (findings diag.Findings) {
	for _, h := range s.Listed {
		if h.New {
			findings = append(findings, diag.Finding{
				Check: newHosts, Severity: diag.Warning, Host: h.Name, Message: "the host is in [new_nodes], so it is left alone unless it has joined",
				Fix: "add it with 'okdup nodes add', on a cluster at " + release.OneOf(release.WithNodeGroups()),
			})
		}
	}
	return findings
}

func answered(c *Checker) {
	if err := c.Answers.Err; err != nil {
		c.Block("readiness", nil, "not every check could be made: "+err.Error(), "repair that, and run the command again")
	}
}

// JoinedSince refuses to take a release back from under a node that never had the older one.
func JoinedSince(c *Checker) {
	for _, h := range slices.Concat(c.ChosenNodes(), c.Outside) {
		if c.BuiltSince(h) && (h.Standing() == facts.Joined || h.Arriving()) {
			c.Block("joined-since", h, "the node was built after the upgrade, and so has nothing to go back to", "take it out first: okdup nodes remove "+h.Name)
		}
	}
}
