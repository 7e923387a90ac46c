package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math"
	"testing"
	"time"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/testkit/depth"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade"
)

type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) { w(p); return len(p), nil }

func TestWatchFollowsTheClusterUntilInterrupted(t *testing.T) {
	t.Parallel()
	const hosts = "testdata/clusters/one-master.ini"
	inv, err := inventory.Load(inventory.Options{Paths: []string{hosts}})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	depth.NeedsLab(t)
	running, err := lab.Start(t.Context(), inv, dir)
	if err != nil {
		t.Fatal(err)
	}
	defer running.Close()

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var healthy []bool
	code := run(ctx, []string{"status", "-i", hosts, "--lab", dir, "--watch", "--interval", "1ms", "-o", "json"}, nil, writerFunc(func(line []byte) {
		var status upgrade.Status
		if err := json.Unmarshal(line, &status); err != nil || bytes.Count(line, []byte("\n")) != 1 {
			t.Errorf("not a document on one line: %v: %s", err, line)
		}
		if healthy = append(healthy, status.Healthy); len(healthy) > 1 {
			interrupt()
		} else if output, code := running.Exec("n1.test", "systemctl stop origin-node"); code != 0 {
			t.Error(output)
		}
	}), io.Discard)
	if len(healthy) != 2 || !healthy[0] || healthy[1] || code != exitFailed {
		t.Errorf("the watch saw %v and ended with %d", healthy, code)
	}
}

func TestJitterStaysWithinAQuarter(t *testing.T) {
	seen := map[time.Duration]bool{}
	for range 100 {
		rest := jittered(2 * time.Minute)
		if seen[rest] = true; rest < 2*time.Minute || rest > 150*time.Second {
			t.Fatalf("got %s", rest)
		}
	}
	if len(seen) == 1 || jittered(1) != 1 || jittered(math.MaxInt64) != math.MaxInt64 {
		t.Errorf("%d different rests; the extremes give %s and %s", len(seen), jittered(1), jittered(math.MaxInt64))
	}
}
