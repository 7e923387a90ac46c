package facts

import (
	"context"
	"sync"

	"github.com/okdup/okdup/internal/host"
)

// Offer is what one host's repositories have of the node's package.
type Offer struct {
	Builds []host.Package
	Err    error
}

// Offers asks yum on each of these hosts, and is keyed by their names.
func (o *Observer) Offers(ctx context.Context, hosts []*Host) map[string]Offer {
	var mu sync.Mutex
	offers := map[string]Offer{}
	o.each(hosts, func(h *Host) {
		builds, err := host.OfferedBuilds(ctx, o.Conns[h.Name], h.NodeUnit())
		mu.Lock()
		defer mu.Unlock()
		offers[h.Name] = Offer{builds, err}
	})
	return offers
}
