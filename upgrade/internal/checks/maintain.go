package checks

import (
	"slices"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/change"
)

// Maintaining is what a maintenance needs, at any release.
var Maintaining = slices.Concat(ControlPlaneHealth, []Check{
	doubledPackages, outsiders, pendingPatches, lonelyControlPlane, WithAPI(nodesRegistered, nodeHealth, nodeSelection),
})

func nodesRegistered(c *Checker) {
	for _, h := range c.ChosenNodes() {
		if c.NodeOf(h) == nil {
			c.nodeGone(h)
		}
	}
}

func pendingPatches(c *Checker) {
	for _, h := range c.Where(c.Chosen) {
		switch patches := c.Answers.Patches[h.Name]; {
		case patches.Err != nil:
			c.RefuseUnlessResuming("repositories", h, "the host's updates could not be listed: "+patches.Err.Error(),
				"disable the repository, or point it at a mirror that answers; CentOS 7 has moved from mirror.centos.org to vault.centos.org")
		case len(patches.Updates) > 0 && !c.Done(h):
			c.Add(diag.Info, "os-updates", h, "these packages have updates: "+Few(patches.Updates), "see them all on the host, with: yum check-update")
		}
	}
}

// lonelyControlPlane finds the reboots that no other host covers for.
func lonelyControlPlane(c *Checker) {
	const survivesOneLoss = 3
	for _, h := range c.Affected(func(e change.Effects) bool { return e.Rebooted }) {
		if h.Master && len(c.Masters()) == 1 || h.Etcd && len(c.Members()) < survivesOneLoss {
			c.Warn(Outage, h, "the API is down while this host reboots", planForOutage)
		}
	}
}

// Serving are the aspects of a cluster that works, at whatever release.
var Serving = []Aspect{
	EtcdHealthy,
	{Name: "masters", Claim: "every master's own API answers", Count: CountMasters, Check: func(c *Checker) {
		for _, h := range c.Masters() {
			if err := h.ControlPlane.APIErr; err != nil {
				c.Refuse("", h, "the API is not ready: "+err.Error(), "read its log on the host")
			}
		}
	}},
	{Name: "nodes", Claim: "every node is Ready", ReadsAPI: true, Count: CountNodes("nodes are Ready", expected), Check: func(c *Checker) {
		for _, h := range expected(c) {
			if c.NodeOf(h) == nil || c.NodeDown(h) {
				c.Refuse("", h, "the node is not Ready", "read its log: journalctl -u "+h.NodeUnit())
			}
		}
	}},
}
