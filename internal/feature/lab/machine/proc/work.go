package proc

import (
	"context"
	"time"
)

// Work stands for a download or an installation that takes d at a Clock.Pace of 1. It returns false if
// a signal cut it short.
func (p *Process) Work(d time.Duration) bool {
	k := p.Kernel
	if k.Clock.Pace == 0 {
		return true
	}
	ctx, done := context.WithTimeout(p.ctx, k.Clock.Paced(d))
	defer done()
	k.work.Store(&ctx)
	<-ctx.Done()
	return p.ctx.Err() == nil
}

// outwaitWork keeps a script that polls for the end of some Work from doing so at the clock's scale,
// which would take a whole core.
func (k *Kernel) outwaitWork(ctx context.Context, longest time.Duration) {
	if work := k.work.Load(); work != nil {
		pause(ctx, longest, (*work).Done())
	}
}
