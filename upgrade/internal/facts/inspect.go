package facts

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/host"
)

// Inspection is what is read of a host once for each plan. Unlike a Host, it is not read again as the run goes on.
type Inspection struct {
	host.Inspection
	Err error
}

// Inspect adds every host's Inspection. Only the hosts that pass asksYum are asked what their repositories offer.
func (o *Observer) Inspect(ctx context.Context, c *Cluster, asksYum func(*Host) bool) {
	results := make([]Inspection, len(c.Hosts))
	var group errgroup.Group
	group.SetLimit(o.Forks)
	for i, h := range c.Hosts {
		group.Go(func() error {
			data, names := "", []string(nil)
			if h.Etcd {
				data = h.Member.DataDir()
			}
			if asksYum(h) {
				names = slices.Sorted(maps.Keys(h.OwnPackages()))
			}
			results[i].Inspection, results[i].Err = host.NewWorkspace(o.Conns[h.Name], c.Journal.Operation()).Inspect(ctx, data, o.Settings.OldRepository(), names)
			return nil
		})
	}
	_ = group.Wait() // each failure is in its result
	c.Inspections = map[string]Inspection{}
	for i, h := range c.Hosts {
		c.Inspections[h.Name] = results[i]
	}
}

// OwnPackages are the installed packages that the upgrade may update or remove.
func (h *Host) OwnPackages() host.Packages {
	return h.Packages.Where(func(name string, _ host.Package) bool {
		return name == h.prefix || strings.HasPrefix(name, h.prefix+"-") || name == "openvswitch"
	})
}
