package upgrade

import (
	"context"
	"errors"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/lock"
)

// lockSilence is how long the masters keep the lock for a run that has gone silent.
const lockSilence = 45 * time.Second

// locked does work under the cluster's lock, with a context that ends if the lock is lost.
func (r *run) locked(ctx context.Context, command string, work func(context.Context) error) error {
	if r.unreachable {
		return r.conclude(r.findings, notConnected)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	held, err := lock.Acquire(ctx, lock.Options{Masters: r.masters(), Holder: lock.Self(command), Silence: r.lockSilence, OnLoss: cancel})
	if _, busy := errors.AsType[*lock.BusyError](err); busy {
		return diag.Findings{{
			Check: "lock", Severity: diag.Error, Message: err.Error(),
			Fix: "wait for that run to end; the lock of a run that has died frees itself within a minute. To stop a live one: okdup unlock",
		}}
	} else if err != nil {
		// The plan says better what is wrong with a master. The first write is refused in any case.
		r.unlocked = diag.Findings{{Check: "lock", Severity: diag.Error, Message: r.secrets.Redact(err.Error()), Fix: "make most of the masters answer"}}
		return work(ctx)
	}
	defer held.Release()
	r.guard(func(ctx context.Context) error { return held.Await(ctx, r.WaitTimeout) })
	if err = work(ctx); err != nil && held.Err() != nil {
		return held.Err()
	}
	return err
}

// guard has every write ask for leave first.
func (c *Client) guard(leave func(context.Context) error) {
	guard := func(ctx context.Context, write func() error) error {
		if err := leave(ctx); err != nil {
			return err
		}
		return c.aroundWrite(write)
	}
	c.pool.SetGuard(guard)
	c.observer.API.SetGuard(guard)
}

func (c *Client) masters() []*remote.Host {
	var masters []*remote.Host
	for _, h := range c.settings.Hosts {
		if h.Master {
			masters = append(masters, c.observer.Conns[h.Name])
		}
	}
	return masters
}

// Unlock takes the cluster's lock from whoever holds it, and describes them. A run that is still
// alive stops before its next change.
func (c *Client) Unlock(ctx context.Context) ([]string, error) {
	if c.unreachable {
		return nil, c.conclude(c.findings, notConnected)
	}
	c.pool.AllowWrites()
	holders, err := lock.Break(ctx, c.masters())
	names := []string{}
	for _, holder := range holders {
		names = append(names, holder.String())
	}
	return names, err
}
