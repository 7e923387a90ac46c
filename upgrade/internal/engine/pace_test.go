package engine

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/okdup/okdup/upgrade/internal/change"
)

func TestWindow(t *testing.T) {
	failed := errors.New("failed")
	rolling := window{size: 3, keepsFailed: true, canary: true}
	tolerant := window{size: 3, tolerated: 3, keepsFailed: true, canary: true}
	storage := tolerant
	storage.alone = func(i int) bool { return i < 9 }
	for name, c := range map[string]struct {
		window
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
		"storage nodes go singly":        {window: storage, started: 10, most: 2},
		"a storage node may not fail":    {window: storage, results: map[int]error{1: failed}, started: 3, most: 2, want: failed},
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
			err := c.run(t.Context(), 10, admit, func(i int) error {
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
