package upgrade

import (
	"context"
	"errors"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/lock"
)

// lockSilence is how long the masters keep the lock for a run that has gone silent.
const lockSilence = 45 * time.Second

// driveLocked is drive under the cluster's lock, with a context that ends if the lock is lost.
func (r *run) driveLocked(ctx context.Context, command string) error {
	if r.unreachable {
		return r.applyWaivers(r.findings, notConnected)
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
		// The plan reports an unreachable master more clearly. Without the lock, the first write is refused in any case.
		r.unlocked = diag.Findings{{Check: "lock", Severity: diag.Error, Message: r.secrets.Redact(err.Error()), Fix: "make most of the masters answer"}}
		return r.drive(ctx)
	}
	defer held.Release()
	r.guard(func(ctx context.Context) error { return held.Await(ctx, r.WaitTimeout) })
	if err = r.drive(ctx); err != nil && held.Err() != nil {
		return held.Err()
	}
	return err
}

// guard makes a check before each write.
func (s *session) guard(check func(context.Context) error) {
	guard := func(ctx context.Context, write func() error) error {
		return s.aroundWrite(func() error {
			if err := check(ctx); err != nil {
				return err
			}
			return write()
		})
	}
	s.pool.SetGuard(guard)
	s.observer.API.SetGuard(guard)
}

// Unlock takes the cluster's lock from whoever holds it, and describes them. A run that is still
// alive stops before its next change.
func (c *Client) Unlock(ctx context.Context) ([]string, error) {
	s := c.newSession(false)
	if c.unreachable {
		return nil, s.applyWaivers(s.findings, notConnected)
	}
	c.pool.AllowWrites()
	defer c.pool.ForbidWrites()
	holders, err := lock.Break(ctx, s.masters())
	names := []string{}
	for _, holder := range holders {
		names = append(names, holder.String())
	}
	return names, err
}
