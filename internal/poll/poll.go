// Package poll repeats a check, with growing pauses, until it passes.
package poll

import (
	"context"
	"errors"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Backoff is the pauses between two checks.
type Backoff struct {
	First, Longest time.Duration
	Factor         float64
}

type permanentError struct{ error }

// Permanent marks a failure that no waiting mends. It passes nil through.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// ErrGaveUp is part of the error of a poll whose context ended.
var ErrGaveUp = errors.New("gave up")

// Stuck is the error of such a poll. It reads as the last check's.
type Stuck struct{ Last error }

func (e Stuck) Error() string   { return e.Last.Error() }
func (e Stuck) Unwrap() []error { return []error{ErrGaveUp, e.Last} }

// Until calls check, at least once, until it returns nil or a Permanent error, or the context ends.
func (b Backoff) Until(ctx context.Context, check func() error) error {
	var last error
	pauses := wait.Backoff{Duration: b.First, Factor: b.Factor, Cap: b.Longest, Steps: math.MaxInt}.DelayFunc()
	stopped := pauses.Until(ctx, true, true, func(context.Context) (bool, error) {
		last = check()
		if permanent, is := errors.AsType[permanentError](last); is {
			last = permanent.error
			return true, nil
		}
		return last == nil, nil
	})
	if stopped != nil {
		return Stuck{last}
	}
	return last
}

// For is Until with a time limit, which never cuts a check short.
func (b Backoff) For(ctx context.Context, limit time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return b.Until(ctx, check)
}

// IsPermanent reports whether an error ends a poll.
func IsPermanent(err error) bool {
	_, is := errors.AsType[permanentError](err)
	return is
}
