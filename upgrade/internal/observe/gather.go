package observe

import (
	"context"
	"sync"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/inventory"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Gather reads the facts that an inventory's templates may use. Each host is in one of the two results.
func (o *Observer) Gather(ctx context.Context, listed []*settings.Host) (gathered map[string]inventory.Facts, unread map[string]error) {
	var hosts []*facts.Host
	for _, h := range listed {
		hosts = append(hosts, &facts.Host{Host: h})
	}
	var mu sync.Mutex
	gathered, unread = map[string]inventory.Facts{}, map[string]error{}
	o.each(hosts, func(h *facts.Host) {
		ctx, cancel := context.WithTimeout(ctx, quickTimeout)
		defer cancel()
		found, err := host.Gather(ctx, o.Conns[h.Name])
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			unread[h.Name] = err
			return
		}
		gathered[h.Name] = found
	})
	return gathered, unread
}
