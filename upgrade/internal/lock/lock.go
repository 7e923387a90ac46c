// Package lock lets one run at a time change a cluster. The lock is a flock on a majority of the masters,
// held by a session that the run keeps alive, so it needs neither etcd nor the API.
package lock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
)

// ErrLost is part of the error of a run that no longer holds the lock.
var ErrLost = errors.New("this run has lost the cluster's lock")

// BusyError is a lock that another run holds.
type BusyError struct {
	Master string
	Holder Holder
}

func (e *BusyError) Error() string {
	return fmt.Sprintf("the cluster is locked, on %s, by %s", e.Master, e.Holder)
}

// Options say who takes the lock, and where.
type Options struct {
	Masters []*remote.Host
	Holder  Holder
	// Silence is how long a master keeps the lock for a run that it does not hear from.
	Silence time.Duration
	// OnLoss is called once, from any goroutine.
	OnLoss func(error)
}

// Lock is held until Release.
type Lock struct {
	Options
	seats   []*seat
	end     context.CancelFunc
	keepers sync.WaitGroup

	mu   sync.Mutex
	lost error
}

// Acquire asks the masters in order and gives up at the first that is busy, so that of two runs
// which start together exactly one gets the lock.
func Acquire(ctx context.Context, options Options) (*Lock, error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	l := &Lock{Options: options, end: end}
	var failures []error
	for _, master := range options.Masters {
		l.seats = append(l.seats, &seat{Lock: l, master: master})
	}
	for _, s := range l.seats {
		_, err := s.take(ctx)
		if _, busy := errors.AsType[*BusyError](err); busy {
			l.Release()
			return nil, err
		}
		failures = append(failures, err)
	}
	if !l.held() {
		l.Release()
		return nil, fmt.Errorf("the lock needs most of the masters: %w", errors.Join(failures...))
	}
	for _, s := range l.seats {
		l.keepers.Go(func() { s.keep(life) })
	}
	return l, nil
}

// Release frees the lock.
func (l *Lock) Release() {
	l.end()
	l.keepers.Wait()
	for _, s := range l.seats {
		s.leave()
	}
}

// Await returns nil at once while the lock is held. Otherwise it waits for masters that may be
// rebooting, and declares the lock lost once patience has passed.
func (l *Lock) Await(ctx context.Context, patience time.Duration) error {
	deadline := time.Now().Add(patience)
	for l.Err() == nil && !l.held() {
		if time.Now().After(deadline) {
			l.lose(fmt.Errorf("most of the masters have not answered for %s", patience))
		} else if !pause(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
	return l.Err()
}

// Err is nil unless the lock is lost for good.
func (l *Lock) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lost
}

func (l *Lock) held() bool {
	held := slices.DeleteFunc(slices.Clone(l.seats), func(s *seat) bool { return !s.leased() })
	return 2*len(held) > len(l.seats)
}

func (l *Lock) lose(reason error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lost == nil {
		l.lost = fmt.Errorf("%w: %v", ErrLost, reason) //nolint:errorlint // a BusyError would pass for a refusal
		l.end()
		l.OnLoss(l.lost)
	}
}

// Break takes the lock from whoever holds it, and returns them. It needs a majority of the masters.
func Break(ctx context.Context, masters []*remote.Host) ([]Holder, error) {
	var holders []Holder
	var failures []error
	for _, master := range masters {
		result, err := master.Run(ctx, host.Unlock())
		if err != nil {
			failures = append(failures, err)
			continue
		}
		holder := parseHolder(string(result.Stdout))
		if len(result.Stdout) > 0 && !slices.ContainsFunc(holders, func(h Holder) bool { return h.ID == holder.ID }) {
			holders = append(holders, holder)
		}
	}
	if 2*len(failures) >= len(masters) {
		return holders, errors.Join(failures...)
	}
	return holders, nil
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
