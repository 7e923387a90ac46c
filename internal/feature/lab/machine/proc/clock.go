package proc

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/event"
)

const (
	defaultMinTimeout = 20 * time.Second
	maxIdlePause      = 2 * time.Second
	// afterPoke is the simulated time for which a loop keeps its pace after a Poke. It covers a
	// daemon that looks outside its host only every few minutes.
	afterPoke = 4 * time.Minute
)

// Clock turns the durations that a host asks for into real ones.
type Clock struct {
	Scale      float64       // real seconds per simulated second; 0 means 1
	MinTimeout time.Duration // 0 means 20 seconds
	Pace       float64       // real seconds per second of Work
	IdlePause  time.Duration // the longest that an idle daemon's poll is put off; at least 2 seconds
}

// Paced is how long Work of d really lasts.
func (c Clock) Paced(d time.Duration) time.Duration { return time.Duration(float64(d) * c.Pace) }

// Scaled is how long a pause of d really lasts.
func (c Clock) Scaled(d time.Duration) time.Duration {
	return time.Duration(float64(d) * cmp.Or(c.Scale, 1))
}

// Timeout is how long a time limit of d really lasts. Scaling stops at
// MinTimeout, because the work that is being timed does not speed up with it.
func (c Clock) Timeout(d time.Duration) time.Duration {
	return max(c.Scaled(d), c.Paced(d), min(d, cmp.Or(c.MinTimeout, defaultMinTimeout)))
}

func pause(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Sleep pauses for d, scaled. It returns false if a signal cut it short.
func (p *Process) Sleep(d time.Duration) bool { return pause(p.ctx, p.Kernel.Clock.Scaled(d), nil) }

// activity counts a host's changes, in all and by the daemon that made them.
type activity struct {
	mu    sync.Mutex
	total int
	pokes atomic.Int64
	by    map[[2]string]int
	next  chan struct{}
}

func (a *activity) note(actor event.Actor) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.total++
	if actor.Unit != "" || actor.Container != "" {
		if a.by == nil {
			a.by = map[[2]string]int{}
		}
		a.by[[2]string{actor.Unit, actor.Container}]++
	}
	if a.next != nil {
		close(a.next)
		a.next = nil
	}
}

// byOthers counts the changes not made by g, and gives a channel that the next change closes.
func (a *activity) byOthers(g *Group) (int, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.next == nil {
		a.next = make(chan struct{})
	}
	return a.total - a.by[[2]string{g.Unit, g.Container}], a.next
}

// Poke tells the host's daemons that something outside it has changed, which ends their idle pauses.
func (k *Kernel) Poke() {
	k.activity.pokes.Add(1)
	k.activity.note(event.Actor{})
}

// pace remembers, for each length of pause that a group polls with, how idle that loop is.
type pace struct {
	mu    sync.Mutex
	loops map[time.Duration]loop
}

type loop struct {
	seen    int
	stretch time.Duration
	pokes   int64
	// alert is what is left of afterPoke.
	alert time.Duration
}

// Poll is the pause of a polling loop. It lasts d, scaled; but in a daemon,
// while nobody else changes the host, each one is longer than the last. That
// keeps an idle lab off the CPU without making it slow to react.
func (g *Group) Poll(ctx context.Context, d time.Duration) bool {
	scaled := g.kernel.Clock.Scaled(d)
	if g.SSH {
		g.kernel.outwaitWork(ctx, d)
	}
	if !pause(ctx, scaled, nil) || (g.Unit == "" && g.Container == "") {
		return ctx.Err() == nil
	}
	g.pace.mu.Lock()
	state := g.pace.loops[d]
	g.pace.mu.Unlock()

	end := time.Now().Add(state.stretch)
	seen, next := g.kernel.activity.byOthers(g)
	for seen == state.seen && time.Now().Before(end) && pause(ctx, time.Until(end), next) {
		seen, next = g.kernel.activity.byOthers(g)
	}
	if pokes := g.kernel.activity.pokes.Load(); pokes != state.pokes {
		state.pokes, state.alert = pokes, afterPoke
	}
	if seen == state.seen && state.alert <= 0 {
		state.stretch = min(max(4*state.stretch, scaled), max(maxIdlePause, g.kernel.Clock.IdlePause), d-scaled)
	} else {
		state.seen, state.stretch, state.alert = seen, 0, state.alert-d
	}

	g.pace.mu.Lock()
	defer g.pace.mu.Unlock()
	if g.pace.loops == nil {
		g.pace.loops = map[time.Duration]loop{}
	}
	g.pace.loops[d] = state
	return ctx.Err() == nil
}
