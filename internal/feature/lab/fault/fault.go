// Package fault holds what can be made to go wrong in a lab, for operators to practise on and for tests.
package fault

import (
	"slices"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

// Kind says when a fault shows.
type Kind string

const (
	// Once waits for a moment of the upgrade, and strikes one time.
	Once Kind = "once"
	// Standing is there when the lab comes up.
	Standing Kind = "standing"
	// Disaster is there when the lab comes up too, and calls for a recovery.
	Disaster Kind = "disaster"
)

// Role says which hosts can have a fault.
type Role string

// The roles. A fault of the Cluster takes no host.
const (
	Cluster    Role = "cluster"
	Node       Role = "node"
	Worker     Role = "worker"
	Master     Role = "master"
	Member     Role = "etcd"
	MasterEtcd Role = "master+etcd"
)

// Fault is one row of the table.
type Fault struct {
	Name   string `json:"name"`
	Kind   Kind   `json:"kind"`
	On     Role   `json:"on"`
	Effect string `json:"effect"`
	// Mend is the command that ends the fault. A fault that strikes once and has none passes by itself.
	// For a standing one that has none, okdup's finding says what to do.
	Mend string `json:"mend,omitempty"`
	// MendOnMaster runs Mend on the first master, and not on the fault's own host.
	MendOnMaster bool `json:"mendOnMaster,omitempty"`

	// needs says what the cluster lacks for the fault, or "".
	needs func(*blueprint.Cluster) string
	// upgrades marks the faults that run a part of openshift-ansible's upgrade.
	upgrades bool
	// stopsEtcd marks those after which no snapshot can be taken.
	stopsEtcd bool
	inject    func(*scene) error
}

// All lists every fault, in the order in which they are put in: what needs a healthy cluster comes first.
func All() []Fault {
	of := func(kind Kind, faults []Fault) []Fault {
		faults = slices.Clone(faults)
		for i := range faults {
			faults[i].Kind = kind
		}
		return faults
	}
	return slices.Concat(of(Standing, halfUpgrades), of(Standing, inGroups), of(Standing, againstLast), of(Once, strikes),
		of(Once, addOnStrikes), of(Standing, inAddOns),
		of(Standing, renewals), of(Standing, inObjects), of(Standing, onMasters), of(Standing, dormant), of(Standing, onPlatforms), of(Standing, againstNodes), of(Standing, onHosts), of(Standing, lifecycle), of(Standing, published),
		of(Disaster, disasters))
}

// hosts lists those that can have a fault, with the default first. That is a worker if it can be, and
// else the last master, so that the fault finds the upgrade well under way.
func (r Role) hosts(c *blueprint.Cluster) []*blueprint.Host {
	lastFirst := func(hosts []*blueprint.Host) []*blueprint.Host { slices.Reverse(hosts); return hosts }
	switch r {
	case Node:
		return append(c.Workers(), lastFirst(c.Masters())...)
	case Worker:
		return lastFirst(c.Workers())
	case Master:
		return lastFirst(c.Masters())
	case Member:
		return lastFirst(c.EtcdMembers())
	case MasterEtcd:
		return slices.DeleteFunc(lastFirst(c.Masters()), func(h *blueprint.Host) bool { return !h.Etcd })
	default:
		return nil
	}
}

func (r Role) noun() string {
	return map[Role]string{Node: "node", Worker: "node that is not a master", Master: "master", Member: "etcd host", MasterEtcd: "master that runs etcd"}[r]
}

// requires makes a Fault's needs.
func requires(what string, has func(*blueprint.Cluster) bool) func(*blueprint.Cluster) string {
	return func(c *blueprint.Cluster) string {
		if has(c) {
			return ""
		}
		return what
	}
}
