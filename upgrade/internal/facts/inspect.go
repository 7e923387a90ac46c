package facts

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Inspection is what is read of a host once for each plan. Unlike a Host, it is not read again as the run goes on.
type Inspection struct {
	host.Inspection
	// OwnRepositoryWorks is true if a mirror was named, and the host finds 3.10 with the file that it has.
	OwnRepositoryWorks bool
	// AwaitsMirror is true in an update if only the mirror that was named can have the host's present packages.
	AwaitsMirror bool
	Err          error
}

// Inspect adds every host's Inspection. Only the hosts that pass asksYum are asked what their repositories offer.
func (o *Observer) Inspect(ctx context.Context, c *Cluster, asksYum func(*Host) bool) {
	o.inspectBeside(ctx, c, asksYum, func(*Host) {})
}

func (o *Observer) inspectBeside(ctx context.Context, c *Cluster, asksYum func(*Host) bool, other func(*Host)) {
	c.Inspections = o.inspectEach(ctx, c, c.Hosts, asksYum, other)
	// Only an inspection shows that packages which count as stored have to be fetched again.
	again := c.Where(func(h *Host) bool { return c.Inspections[h.Name].EmptyFiles && asksYum(h) })
	maps.Copy(c.Inspections, o.inspectEach(ctx, c, again, asksYum, func(*Host) {}))
}

func (o *Observer) inspectEach(ctx context.Context, c *Cluster, hosts []*Host, asksYum func(*Host) bool, other func(*Host)) map[string]Inspection {
	var mu sync.Mutex
	inspections := map[string]Inspection{}
	o.each(hosts, func(h *Host) {
		var beside sync.WaitGroup
		beside.Go(func() { other(h) })
		inspection := o.inspect(ctx, c, h, asksYum(h))
		beside.Wait()
		mu.Lock()
		defer mu.Unlock()
		inspections[h.Name] = inspection
	})
	return inspections
}

func (o *Observer) inspect(ctx context.Context, c *Cluster, h *Host, asksYum bool) (i Inspection) {
	query := host.Query{Retired: o.Settings.OldRepository()}
	if h.Etcd {
		query.EtcdData = h.Member.DataDir()
	}
	if asksYum {
		query.Names = slices.Sorted(maps.Keys(h.OwnPackages()))
	}
	if url, file := o.Settings.RepositoryURL, h.Files[OriginRepository]; url != "" && file.Exists() && !c.HasWantedPackages(h) && !bytes.Contains(file.Content, []byte("="+url+"\n")) {
		if i.OwnRepositoryWorks, i.Err = host.Offers(ctx, o.Conns[h.Name], c.Package("-node")); i.Err != nil {
			return i
		} else if !i.OwnRepositoryWorks {
			query.Dead = settings.OriginRepository
		}
	}
	workspace := host.NewWorkspace(o.Conns[h.Name], c.Journal.Operation())
	// The repository that an update leaves is the one that its rollback's packages come from, if it still answers.
	if c.Updating() && asksYum && query.Dead != "" {
		present := query
		present.Dead = ""
		if i.Inspection, i.Err = workspace.Inspect(ctx, present); i.Err != nil || i.Offers(h.NodeUnit(), h.Package("-node")) {
			return i
		}
		i.AwaitsMirror = true
	}
	i.Inspection, i.Err = workspace.Inspect(ctx, query)
	return i
}
