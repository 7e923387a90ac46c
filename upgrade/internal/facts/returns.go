package facts

import (
	"context"

	"github.com/okdup/okdup/internal/host"
)

// Return is what a rollback does to one host's packages, and what rpm says to that beforehand.
type Return struct {
	Install, Remove host.Packages
	Problems        []string
	Err             error
}

// TryReturns has rpm test each host's Return, by name. It leaves out a host that lacks a package's file.
func (o *Observer) TryReturns(ctx context.Context, c *Cluster, returns map[string]*Return) {
	hosts := c.Where(func(h *Host) bool {
		r := returns[h.Name]
		return r != nil && len(r.Install) > 0 && len(c.Inspections[h.Name].Unstored(r.Install)) == 0
	})
	o.each(hosts, func(h *Host) {
		r := returns[h.Name]
		r.Problems, r.Err = host.NewWorkspace(o.Conns[h.Name], c.Journal.Operation()).TryReturn(ctx, r.Install, r.Remove)
	})
}
