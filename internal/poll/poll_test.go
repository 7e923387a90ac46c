package poll

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

var (
	backoff   = Backoff{First: time.Second, Longest: 4 * time.Second, Factor: 2}
	errNotYet = errors.New("not yet")
)

func TestPausesGrowToTheLongestUntilTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var seconds []int
		err := backoff.For(t.Context(), 12*time.Second, func() error {
			seconds = append(seconds, int(time.Since(start).Seconds()))
			return errNotYet
		})
		if want := []int{0, 1, 3, 7, 11}; !slices.Equal(seconds, want) {
			t.Errorf("checked at %v, want %v", seconds, want)
		}
		if !errors.Is(err, ErrGaveUp) || !errors.Is(err, errNotYet) || err.Error() != "not yet" {
			t.Errorf("got %v", err)
		}
	})
}

func TestAPermanentErrorEndsThePoll(t *testing.T) {
	checks := 0
	err := backoff.Until(t.Context(), func() error {
		checks++
		return Permanent(errNotYet)
	})
	if checks != 1 || !errors.Is(err, errNotYet) || errors.Is(err, ErrGaveUp) {
		t.Errorf("got %v after %d checks", err, checks)
	}
}

func TestAnEndedContextStillGetsOneCheck(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := backoff.Until(ctx, func() error { return nil }); err != nil {
		t.Error(err)
	}
}
