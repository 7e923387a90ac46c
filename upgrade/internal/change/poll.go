package change

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/remote"
)

const (
	firstPause   = 10 * time.Millisecond
	longestPause = 2 * time.Second
	// A wait that ends sooner than this is not worth a line.
	quietFor    = 2 * time.Second
	repeatAfter = 30 * time.Second
)

var errGaveUp = errors.New("gave up")

// hopeless ends a wait at once.
type hopeless struct{ error }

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
	for pause := firstPause; ; pause = min(pause*9/8, longestPause) {
		err := check(limited)
		var stop hopeless
		switch {
		case err == nil:
			return nil
		case errors.As(err, &stop):
			return stop.error
		case errors.Is(err, remote.ErrClosed):
			return err
		case limited.Err() == nil:
			stuck = err
		}
		if time.Now().After(nextReport) {
			e.Emit(diag.Waiting, fmt.Sprintf("%v (gives up in %s)", stuck, max(time.Until(deadline), 0).Round(time.Second)))
			nextReport = time.Now().Add(repeatAfter)
		}
		select {
		case <-time.After(pause):
		case <-limited.Done():
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fmt.Errorf("%w after %s: %w", errGaveUp, timeout, stuck)
		}
	}
}

// request repeats a call to the API while the API is only busy or restarting.
func (e *Env) request(ctx context.Context, call func(context.Context, *kube.Client) error) error {
	return e.Await(ctx, func(ctx context.Context) error {
		err := call(ctx, e.Observer.API)
		if err != nil && !kube.Transient(err) {
			return hopeless{err}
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
