//go:build linux

package bench

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/okdup/okdup/diag"
)

// tenfold measures a command on a lab of $NODES nodes, or 2,000, and on one of a tenth of that.
func tenfold(b *testing.B, podsPerNode string, args ...string) (large cost) {
	nodes, err := strconv.Atoi(cmp.Or(os.Getenv("NODES"), "2000"))
	if err != nil {
		b.Fatal("NODES: ", err)
	}
	binary, flags := build(b), []string{"--pods-per-node", podsPerNode}
	var small cost
	for b.Loop() {
		onLab(b, binary, nodes/10, flags, func(s *site) { small = s.okdup(args...) })
		onLab(b, binary, nodes, flags, func(s *site) { large = s.okdup(args...) })
	}
	small.report(b, nodes/10)
	large.report(b, nodes)
	b.ReportMetric(large.wall.Seconds()/small.wall.Seconds(), "times-the-time")
	b.ReportMetric(large.okdup.Seconds()/small.okdup.Seconds(), "times-the-okdup-cpu")
	return large
}

func BenchmarkPlan(b *testing.B) {
	b.ReportMetric(float64(bytes.Count(tenfold(b, "75", "plan").output, []byte("\n"))), "lines")
}

func BenchmarkApply(b *testing.B) { tenfold(b, "2", "apply", "--yes", "--max-unavailable", "10") }

func BenchmarkAddNodes(b *testing.B) {
	binary := build(b)
	add := func(hosts int) (took cost) {
		inventory := filepath.Join(b.TempDir(), "hosts")
		if err := os.WriteFile(inventory, []byte(growing(hosts)), 0o600); err != nil {
			b.Fatal(err)
		}
		onLab(b, binary, 4, []string{"-i", inventory, "--release", "3.11"}, func(s *site) { took = s.okdup("nodes", "add", "--yes") })
		took.report(b, hosts)
		return took
	}
	for b.Loop() {
		few, many := add(20), add(200)
		b.ReportMetric(many.wall.Seconds()/few.wall.Seconds(), "times-the-time")
	}
}

// BenchmarkWindow compares the workers' phase with the least time that the same turns could take.
func BenchmarkWindow(b *testing.B) {
	const nodes, window = 200, 10
	binary := build(b)
	var run cost
	for b.Loop() {
		onLab(b, binary, nodes, []string{"--pods-per-node", "10", "--pace", "0.05", "--latency", "1ms"}, func(s *site) {
			run = s.okdup("apply", "--yes", "--max-unavailable", strconv.Itoa(window), "--forks", "100", "-o", "json")
		})
	}
	turns, took := workerTurns(b, run.output)
	var rest time.Duration
	for _, turn := range turns[1:] {
		rest += turn
	}
	bound, lockStep := turns[0]+max(rest/window, slices.Max(turns[1:])), turns[0]
	for batch := range slices.Chunk(turns[1:], window) {
		lockStep += slices.Max(batch)
	}
	run.report(b, nodes)
	for unit, value := range map[string]time.Duration{"window-s": took, "bound-s": bound, "lock-step-s": lockStep, "shortest-s": slices.Min(turns), "longest-s": slices.Max(turns)} {
		b.ReportMetric(value.Seconds(), unit)
	}
	b.ReportMetric(took.Seconds()/bound.Seconds(), "times-the-bound")
	b.ReportMetric(lockStep.Seconds()/bound.Seconds(), "lock-step-times-the-bound")
}

// workerTurns gives the time from each worker's first event to its last, in the order of their starts, and
// the time from the very first to the very last.
func workerTurns(b *testing.B, events []byte) (turns []time.Duration, all time.Duration) {
	var starts []time.Time
	place := map[string]int{}
	for line := range bytes.Lines(events) {
		var event diag.Event
		if err := json.Unmarshal(line, &event); err != nil {
			b.Fatal(err)
		}
		if event.Phase != "nodes" || event.Host == "" {
			continue
		}
		if _, begun := place[event.Host]; !begun {
			place[event.Host], starts, turns = len(turns), append(starts, event.Time), append(turns, 0)
		}
		turns[place[event.Host]], all = event.Time.Sub(starts[place[event.Host]]), event.Time.Sub(starts[0])
	}
	return turns, all
}
