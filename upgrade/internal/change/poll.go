package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/poll"
	"github.com/okdup/okdup/internal/remote"
)

var (
	// A wait looks often at first, since most end soon.
	waiting      = poll.Backoff{First: 20 * time.Millisecond, Longest: 2 * time.Second, Factor: 1.2}
	reconnecting = poll.Backoff{First: 10 * time.Millisecond, Longest: 2 * time.Second, Factor: 2}
	retrying     = poll.Backoff{First: time.Second / 4, Longest: 30 * time.Second, Factor: 3}
)

const (
	// A wait prints nothing for this long.
	quietFor    = 2 * time.Second
	repeatAfter = 30 * time.Second
)

// Await calls check until it returns nil, for as long as any wait may take.
func (e *Env) Await(ctx context.Context, check func(context.Context) error) error {
	return e.await(ctx, e.WaitTimeout, check)
}

// await calls check until it returns nil. Until then its error says what the wait is stuck on.
func (e *Env) await(ctx context.Context, timeout time.Duration, check func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	deadline, _ := limited.Deadline()
	stuck := errors.New("no answer came")
	nextReport := time.Now().Add(quietFor)
	err := waiting.Until(limited, func() error {
		err := check(limited)
		switch {
		case err == nil || poll.IsPermanent(err):
			return err
		case errors.Is(err, remote.ErrClosed):
			return poll.Permanent(err)
		// Keep the previous error if the deadline cut this check short, since that one says more.
		case limited.Err() == nil:
			stuck = err
		}
		if time.Now().After(nextReport) {
			e.Emit(diag.Waiting, fmt.Sprintf("%v (gives up in %s)", stuck, max(time.Until(deadline), 0).Round(time.Second)))
			nextReport = time.Now().Add(repeatAfter)
		}
		return err
	})
	if _, ended := errors.AsType[poll.Stuck](err); !ended {
		return err
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%w after %s: %w", poll.ErrGaveUp, timeout, stuck))
}

// request repeats a call to the API while the API is only busy or restarting.
func (e *Env) request(ctx context.Context, call func(context.Context, *kube.Client) error) error {
	return e.Await(ctx, func(ctx context.Context) error {
		err := call(ctx, e.Observer.API)
		if err != nil && !kube.Transient(err) {
			return poll.Permanent(err)
		}
		return err
	})
}

// withLog adds to a failure what the host logged about it.
func (e *Env) withLog(ctx context.Context, err error, commands ...remote.Command) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	for _, command := range commands {
		result, _ := e.Observer.Conns[e.Host.Name].Run(ctx, command)
		if text := strings.TrimSpace(string(result.Stdout) + string(result.Stderr)); text != "" {
			err = fmt.Errorf("%w\n$ %s\n%s", err, command, e.Observer.Secrets.RedactOutput(text))
		}
	}
	return err
}
