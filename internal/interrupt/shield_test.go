package interrupt

import (
	"context"
	"errors"
	"slices"
	"testing"
)

func TestAShieldEndsOnlyOnceNoHostIsHeld(t *testing.T) {
	watched, outages := Watch(t.Context())
	ctx, cancel := context.WithCancel(watched)
	run := NewShield(ctx)
	defer run.Close()
	turn := NewShield(run)
	defer turn.Close()

	if err := run.Hold("m1"); err != nil {
		t.Fatal(err)
	}
	cancel()
	if err := errors.Join(turn.Err(), run.Hold("m2")); err != nil {
		t.Fatalf("ended while m1 is down: %v", err)
	}
	run.Release("m1")
	if got := outages.Hosts(); turn.Err() != nil || !slices.Equal(got, []string{"m2"}) {
		t.Fatalf("got %v, with outages on %v", turn.Err(), got)
	}
	run.Started("m2")
	if got := outages.Hosts(); turn.Err() != nil || len(got) > 0 {
		t.Fatalf("got %v, with outages on %v", turn.Err(), got)
	}
	run.Release("m2")
	<-turn.Done()
	if err := turn.Hold("m3"); !errors.Is(err, context.Canceled) {
		t.Errorf("a service may be stopped after the end: %v", err)
	}
}
