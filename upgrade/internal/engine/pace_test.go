package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

func TestWindow(t *testing.T) {
	failed := errors.New("failed")
	rolling := window{size: 3, keepsFailed: true, canary: true}
	tolerant := window{size: 3, tolerated: 3, keepsFailed: true, canary: true}
	storage := slices.Repeat([]facts.Claims{{&facts.DisruptionDomain{Spare: 1, Fragile: true}: 1}}, 9)
	budget := slices.Repeat([]facts.Claims{{&facts.DisruptionDomain{Spare: 2}: 1}}, 10)
	for name, c := range map[string]struct {
		window
		claims        []facts.Claims
		results       map[int]error
		refused       int
		started, most int
		want          error
	}{
		"all succeed":                    {window: rolling, started: 10, most: 3},
		"the first goes alone":           {window: rolling, results: map[int]error{0: failed}, started: 1, most: 1, want: failed},
		"a failure stops new turns":      {window: rolling, results: map[int]error{1: failed}, started: 4, most: 3, want: failed},
		"failures fill the window":       {window: tolerant, results: map[int]error{1: failed, 2: failed, 3: failed}, started: 4, most: 3, want: failed},
		"a tolerated failure goes on":    {window: tolerant, results: map[int]error{1: failed}, started: 10, most: 3, want: failed},
		"a drain is never tolerated":     {window: tolerant, results: map[int]error{1: change.ErrDrain}, started: 4, most: 3, want: change.ErrDrain},
		"an interrupt hides no failure":  {window: rolling, results: map[int]error{1: context.Canceled, 2: failed}, started: 4, most: 3, want: failed},
		"storage nodes go singly":        {window: tolerant, claims: storage, started: 10, most: 2},
		"a storage node may not fail":    {window: tolerant, claims: storage, results: map[int]error{1: failed}, started: 3, most: 2, want: failed},
		"a budget spares two":            {window: tolerant, claims: budget, started: 10, most: 2},
		"failed nodes keep their share":  {window: tolerant, claims: budget, results: map[int]error{1: failed, 3: failed}, started: 4, most: 2, want: failed},
		"time runs out":                  {window: rolling, refused: 5, started: 5, most: 3, want: ErrOutOfTime},
		"a failure outweighs the window": {window: rolling, refused: 3, results: map[int]error{2: failed}, started: 3, most: 2, want: failed},
	} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			started, running, most := 0, 0, 0
			admit := func(i int) error {
				if c.refused > 0 && i >= c.refused {
					return ErrOutOfTime
				}
				return nil
			}
			err := c.run(t.Context(), newQueue(append(c.claims, make([]facts.Claims, 10-len(c.claims))...)), admit, func(i int) error {
				mu.Lock()
				started, running, most = started+1, running+1, max(most, running+1)
				mu.Unlock()
				time.Sleep(time.Minute + time.Duration(i)*time.Second)
				mu.Lock()
				defer mu.Unlock()
				running--
				return c.results[i]
			})
			if started != c.started || most != c.most || !errors.Is(err, c.want) || errors.Is(err, context.Canceled) || errors.Is(err, ErrOutOfTime) != errors.Is(c.want, ErrOutOfTime) {
				t.Errorf("%s: %d started, at most %d at once, ending with %v", name, started, most, err)
			}
		})
	}
}

func TestASlotIsRefilledAsSoonAsItFrees(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		minutes, began := []time.Duration{1, 6, 1, 2, 3}, time.Now()
		err := window{size: 2, canary: true}.run(t.Context(), newQueue(make([]facts.Claims, len(minutes))), func(int) error { return nil }, func(i int) error {
			time.Sleep(minutes[i] * time.Minute)
			return nil
		})
		// Batches would take 1+6+3.
		if took := time.Since(began); err != nil || took != 7*time.Minute {
			t.Errorf("it took %s, and ended with %v", took, err)
		}
	})
}

func TestATurnWaitsForThePodsThatCameToItsNode(t *testing.T) {
	budget := facts.Claims{&facts.DisruptionDomain{Spare: 1}: 1}
	q := newQueue([]facts.Claims{budget, nil, nil})
	q.start(0)
	q.renew = func(turn int) facts.Claims { return map[int]facts.Claims{1: budget}[turn] }
	if turn, found := q.next(); !found || turn != 2 {
		t.Errorf("the next turn is %d (%t), want 2", turn, found)
	}
}

func TestEstimate(t *testing.T) {
	e := estimate{turns: 21, size: 10}
	for _, c := range []struct {
		turn time.Duration
		want string
	}{
		{45 * time.Minute, "1 of 21 nodes are done, and the others will take about 1h30m"},
		{15 * time.Minute, "2 of 21 nodes are done, and the others will take about 57m"},
	} {
		if event, more := e.after(c.turn); !more || event.Message != c.want {
			t.Errorf("got %q, want %q", event.Message, c.want)
		}
	}
}

// startsOf runs turns that take a minute each, and lists the minute in which each one starts, or -1.
func startsOf(t *testing.T, w window, q *queue, results map[int]error) (starts []int, err error) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		starts = slices.Repeat([]int{-1}, len(q.claims))
		err = w.run(t.Context(), q, func(int) error { return nil }, func(i int) error {
			starts[i] = int(time.Since(began) / time.Minute)
			time.Sleep(time.Minute + time.Duration(i)*time.Second)
			return results[i]
		})
	})
	return starts, err
}

func TestNoTurnStartsAfterAFailureThatCameWhileItsPodsWereRead(t *testing.T) {
	failed, q := errors.New("failed"), newQueue(make([]facts.Claims, 2))
	q.renew = func(int) facts.Claims { time.Sleep(2 * time.Minute); return nil }
	if starts, err := startsOf(t, window{size: 2}, q, map[int]error{0: failed}); !slices.Equal(starts, []int{2, -1}) || !errors.Is(err, failed) {
		t.Errorf("the turns started in minutes %v, ending with %v", starts, err)
	}
}

func TestNoNewTurnPassesAnInterruptedOne(t *testing.T) {
	budget, zone := &facts.DisruptionDomain{Spare: 1}, &facts.DisruptionDomain{Spare: 1}
	q := newQueue([]facts.Claims{nil, {budget: 1}, {budget: 1, zone: 1}, {zone: 1}})
	q.interrupted = 3
	if starts, err := startsOf(t, window{size: 3, canary: true}, q, nil); !slices.Equal(starts, []int{0, 1, 2, 3}) || err != nil {
		t.Errorf("the turns started in minutes %v, ending with %v", starts, err)
	}
}

func TestInterruptedTurnsGoOnWhenTheTimeIsUp(t *testing.T) {
	budget := facts.Claims{&facts.DisruptionDomain{Spare: 1}: 1}
	q := newQueue([]facts.Claims{budget, budget, nil})
	q.interrupted = 2
	if starts, err := startsOf(t, window{size: 2, canary: true}, q, map[int]error{0: ErrOutOfTime}); !slices.Equal(starts, []int{0, 1, -1}) || !errors.Is(err, ErrOutOfTime) {
		t.Errorf("the turns started in minutes %v, ending with %v", starts, err)
	}
}

func TestANodeThatStaysOutIsNotSpare(t *testing.T) {
	zoneOfThree := facts.Claims{&facts.DisruptionDomain{Spare: 2}: 1}
	staysOut(zoneOfThree)
	if starts, err := startsOf(t, window{size: 2}, newQueue([]facts.Claims{zoneOfThree, zoneOfThree}), nil); !slices.Equal(starts, []int{0, 1}) || err != nil {
		t.Errorf("the turns started in minutes %v, ending with %v", starts, err)
	}
}

func TestTheWindowFitsTheOpenFiles(t *testing.T) {
	if one, all := AtOnce(1), AtOnce(2000); one != 1 || all != remote.MostHosts() {
		t.Errorf("windows of 1 and 2,000 became %d and %d", one, all)
	}
}
