package change

import (
	"context"
	"errors"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
)

// run runs a command on the host, up to tries times.
func (e *Env) run(ctx context.Context, command remote.Command, tries int) error {
	return e.job(ctx, "", command, tries)
}

// job is run for a long command, which becomes the named unit.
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

// retry repeats an attempt that asks for it, up to tries times in all.
func (e *Env) retry(tries int, attempt func() (again bool, err error)) error {
	for pause := time.Second / 4; ; pause = min(3*pause, 30*time.Second) {
		again, err := attempt()
		if tries--; tries <= 0 || !again {
			return err
		}
		e.Emit(diag.Waiting, "trying again, since "+err.Error())
		if !e.rest(pause) {
			return err
		}
	}
}

// follow goes back to a job whose connection drops, for as long as a wait may take.
func (e *Env) follow(ctx context.Context, job remote.Command) error {
	var lost time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		_, err := e.Observer.Conns[e.Host.Name].Run(ctx, job)
		if !outOfReach(err) {
			return err
		}
		if lost.IsZero() {
			lost = time.Now()
			e.Emit(diag.Waiting, "the connection was lost; the command goes on without it")
		}
		if time.Since(lost) > e.WaitTimeout || !e.rest(pause) {
			return err
		}
	}
}

func outOfReach(err error) bool {
	failure, ok := errors.AsType[*remote.ConnectionError](err)
	return ok && (failure.Problem == remote.Lost || failure.Problem == remote.Unreachable)
}

// rest returns false, early, if the run is stopping.
func (e *Env) rest(pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-e.Stopping:
		return false
	}
}
