package main

import (
	"strings"
	"testing"

	"github.com/okdup/okdup/internal/interrupt"
)

func TestASecondInterruptWaitsForStoppedServices(t *testing.T) {
	ctx, outages := interrupt.Watch(t.Context())
	shield := interrupt.NewShield(ctx)
	defer shield.Close()
	if err := shield.Hold("m1.test"); err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	if mayEndAtOnce(outages, &said) || !strings.Contains(said.String(), "services are down on m1.test") {
		t.Errorf("while a service is down: %s", &said)
	}
	shield.Started("m1.test")
	if !mayEndAtOnce(outages, &said) {
		t.Errorf("after its start: %s", &said)
	}
}
