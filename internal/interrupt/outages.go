package interrupt

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// Outages are the hosts on which a run has stopped a service, and has yet to start its successor.
type Outages struct {
	mu    sync.Mutex
	hosts map[string]bool
}

type outagesKey struct{}

// Watch learns of the outages of every Shield under the context that it returns.
func Watch(ctx context.Context) (context.Context, *Outages) {
	outages := &Outages{hosts: map[string]bool{}}
	return context.WithValue(ctx, outagesKey{}, outages), outages
}

func outagesOf(ctx context.Context) *Outages {
	if outages, watched := ctx.Value(outagesKey{}).(*Outages); watched {
		return outages
	}
	return &Outages{hosts: map[string]bool{}}
}

// Hosts lists them by name.
func (o *Outages) Hosts() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(maps.Keys(o.hosts))
}

func (o *Outages) begin(host string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hosts[host] = true
}

func (o *Outages) end(host string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.hosts, host)
}
