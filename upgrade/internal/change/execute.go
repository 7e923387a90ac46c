package change

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/internal/remote"
)

// run runs a command on the host, up to tries times.
func (e *Env) run(ctx context.Context, command remote.Command, tries int) error {
	return e.job(ctx, "", command, tries)
}

// job is like run, but runs a long command as the named systemd unit, which survives a lost connection.
func (e *Env) job(ctx context.Context, unit string, command remote.Command, tries int) error {
	return e.retry(tries, func() (bool, error) { return e.attempt(ctx, unit, command) })
}

// attempt runs a command once, as a unit unless that is empty. again is true if another try may pass.
func (e *Env) attempt(ctx context.Context, unit string, command remote.Command) (again bool, err error) {
	if unit == "" {
		_, err = e.Observer.Conns[e.Host.Name].Run(ctx, command)
	} else {
		err = e.follow(ctx, host.AsJob(unit, command))
	}
	_, failed := errors.AsType[*remote.ExitError](err)
	return failed || unit == "" && outOfReach(err), err
}

// retry repeats an attempt that asks for it, up to tries times in all, unless the run is stopping.
func (e *Env) retry(tries int, attempt func() (again bool, err error)) (last error) {
	_ = retrying.Until(wait.ContextForChannel(e.Stopping), func() error {
		var again bool
		again, last = attempt()
		tries--
		if tries <= 0 || !again {
			return nil
		}
		e.Emit(diag.Waiting, "trying again, since "+last.Error())
		return last
	}) // last says how it ended
	return last
}

// follow runs a job, and attaches to it again if the connection drops, for up to the wait timeout.
func (e *Env) follow(ctx context.Context, job remote.Command) error {
	attach := func() error {
		_, err := e.Observer.Conns[e.Host.Name].Run(ctx, job)
		if outOfReach(err) {
			return err
		}
		return poll.Permanent(err)
	}
	if _, err := e.Observer.Conns[e.Host.Name].Run(ctx, job); !outOfReach(err) {
		return err
	}
	e.Emit(diag.Waiting, "the connection was lost; the command goes on without it")
	return reconnecting.For(wait.ContextForChannel(e.Stopping), e.WaitTimeout, attach)
}

func outOfReach(err error) bool {
	failure, ok := errors.AsType[*remote.ConnectionError](err)
	return ok && (failure.Problem == remote.Lost || failure.Problem == remote.Unreachable)
}
