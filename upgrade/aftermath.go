package upgrade

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/operation"
)

// lastLookLimit bounds the reading with which a run ends, since an interrupt may be waiting for it.
const lastLookLimit = 20 * time.Second

// Aftermath is what a run has left out of service, and the smallest ways out of that.
type Aftermath struct {
	Outage
	// WaysBack lists the rollbacks that help, the smallest first.
	WaysBack []RollbackOffer
	// Without is the limit that lets a rollback go on without the workers on which it failed, or empty.
	Without string
	// Unlisted names the nodes that a rollback has not taken back, since the inventory lacks them.
	Unlisted []string
}

// Outage names the hosts on which etcd, the API or the node is down. RollbackOffer is one rollback, with its flags.
type (
	Outage        = facts.Outage
	RollbackOffer = operation.WayBack
)

// noteAftermath finds what is down as a run ends, also after an interrupt.
func (r *run) noteAftermath(ctx context.Context, failure error) {
	if r.view == nil {
		return
	}
	v, op, a := r.view, r.last.op, &r.outcome.Aftermath
	// A complete run has just read every host for its proof.
	if r.outcome.Changed && !r.outcome.Complete {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLookLimit)
		defer cancel()
		v = v.On(r.observer.LastLook(ctx, v.Cluster, func(h *facts.Host) bool {
			return failure != nil && (h.Master || h.Etcd || v.Journal.InAnyTurn(h.Name))
		}))
	}
	a.Outage = v.Outage()
	if op == nil || failure == nil || !r.outcome.Changed {
		return
	}
	if op.WaysBack != nil {
		// An application that is not back is no reason to offer a restore of etcd.
		excessive := func(way RollbackOffer) bool { return way.Restores && errors.Is(failure, ErrApplications) }
		a.WaysBack = slices.DeleteFunc(op.WaysBack(v, a.Outage), excessive)
	}
	onlyWorkers := !slices.ContainsFunc(r.failedOn, func(name string) bool { return !r.isWorker(name) })
	if op.CanLeaveOut && len(r.failedOn) > 0 && onlyWorkers {
		a.Without = r.limitWithout(r.failedOn...)
	}
}
