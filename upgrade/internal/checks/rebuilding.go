package checks

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/rebuild"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// Rebuilding judges the replacement of a master or a member. failure is why its files could not be made.
func Rebuilding(c *Checker, h *facts.Host, saved facts.Saved, failure error) {
	if steps.JoiningEtcd(c.Journal, h) {
		answered(c)
		return
	}
	survivors := c.Input
	survivors.View = c.On(c.Only(func(other *facts.Host) bool { return other.Name != h.Name }))
	if len(survivors.Masters()) > 0 {
		c.Report(survivors.Run(ControlPlaneHealth...)...)
	}
	switch {
	case errors.Is(failure, rebuild.ErrNoEtcdCA):
		c.Block("etcd-ca", h, failure.Error()+", and okdup makes no new CA, which the other members would refuse",
			"name the folder that has a backup of the first etcd host, with --backup-dir")
	case failure != nil:
		c.Block("rebuild", h, "the host's files cannot be made from the survivors': "+failure.Error(), "mend that on the survivor")
	}
	c.strayMembers(h)
	if h.Standing() == facts.Bare {
		c.lostHost(h, saved)
	}
}

func (c *Checker) strayMembers(h *facts.Host) {
	if !h.Etcd {
		return
	}
	for _, member := range c.Answers.Donation.Members {
		if !slices.ContainsFunc(slices.Concat(c.Members(), c.LostControlPlane()), func(other *facts.Host) bool { return other.IsMember(member) }) {
			c.Block("etcd-members", nil, fmt.Sprintf("etcd has the member %s at %s, which is no host of the inventory", member.Name, strings.Join(member.PeerURLs, ",")),
				"list its host under [etcd]; if it is gone for good: etcdctl member remove "+member.ID)
		}
	}
	if len(c.Members()) == 2 {
		c.Warn(Outage, nil, "etcd has one other member, so it takes no writes from the new one's addition until that has started", planForOutage)
	}
}

func (c *Checker) lostHost(h *facts.Host, saved facts.Saved) {
	if saved.Archive == "" {
		c.Warn("rebuild-backup", h, "no backup in "+c.Store.Dir+" has the host, so it gets no file that only it had, and its certificates get no name that only it had",
			"if there is one elsewhere, name its folder with --backup-dir")
	} else {
		c.Add(diag.Info, "rebuild-backup", h, "the files that only this host had come from "+saved.Archive, "none is needed")
	}
	node := c.NodeOf(h)
	if node == nil {
		return
	}
	for _, address := range node.Status.Addresses {
		if address.Type == "InternalIP" && !slices.Contains(h.Addresses, address.Address) {
			c.Warn("node-address", h, "the lost machine had the address "+address.Address+", and this one has not",
				"afterwards, change it in the load balancer, in NO_PROXY, and wherever else you have named it")
		}
	}
}
