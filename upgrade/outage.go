package upgrade

import (
	"context"
	"slices"
	"time"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// lastLookLimit bounds the reading with which a run ends, since an interrupt may be waiting for it.
const lastLookLimit = 20 * time.Second

// Aftermath is what a run that did not complete has left out of service, and the smallest ways out of that.
type Aftermath struct {
	// Etcd, APIs and Nodes name the hosts on which each is down, or could not be seen to work.
	Etcd, APIs, Nodes []string
	// NoEtcd and NoAPI are true if that holds for every member, or every master.
	NoEtcd, NoAPI bool
	// Returnable lists the workers that an upgrade left part-way, and that can go back on their own.
	Returnable []string
	// Without is the limit that lets a rollback go on without the workers on which it failed, or empty.
	Without string
	// BackTo is the --to that a rollback of the run's operation needs, or empty.
	BackTo string
	// Unlisted names the nodes that a rollback has not taken back, since the inventory lacks them.
	Unlisted []string
}

// Down reports whether anything is out of service.
func (a Aftermath) Down() bool { return len(a.Etcd)+len(a.APIs)+len(a.Nodes) > 0 }

// noteAftermath finds what is down as a run ends, also after an interrupt.
func (r *run) noteAftermath(ctx context.Context, failure error) {
	if r.cluster == nil || r.outcome.Complete {
		return
	}
	cluster := r.cluster
	if r.outcome.Changed {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLookLimit)
		defer cancel()
		cluster = r.observer.LastLook(ctx, cluster, func(h *facts.Host) bool {
			return failure != nil && (h.Master || h.Etcd || cluster.Journal.InAnyTurn(h.Name))
		})
	}
	a, log := &r.outcome.Aftermath, cluster.Journal
	for _, h := range cluster.Hosts {
		if h.EtcdDown() {
			a.Etcd = append(a.Etcd, h.Name)
		}
		if h.APIDown() {
			a.APIs = append(a.APIs, h.Name)
		}
		if cluster.NodeDown(h) {
			a.Nodes = append(a.Nodes, h.Name)
		}
	}
	a.NoEtcd = len(a.Etcd) > 0 && len(a.Etcd) == len(cluster.Members())
	a.NoAPI = len(a.APIs) == len(cluster.Masters())
	for _, h := range cluster.Where((*facts.Host).Readable) {
		touched := !h.Untouched() || slices.Contains(a.Nodes, h.Name)
		if log.Kind() == journal.Upgrade && !a.NoAPI && h.Worker() && log.InAnyTurn(h.Name) && touched {
			a.Returnable = append(a.Returnable, h.Name)
		}
	}
	if later := log.After(log.Operation()); len(later) > 0 {
		a.BackTo = origin(journal.Advance{Kind: log.Kind(), From: log.Opening().From})
	}
}
