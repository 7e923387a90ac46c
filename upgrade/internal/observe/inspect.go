package observe

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

func (o *Observer) inspect(ctx context.Context, c *target.View, h *facts.Host, asksYum bool) (i facts.Inspection) {
	query := host.Query{Retired: c.Settings.OldRepository()}
	if h.Etcd {
		query.EtcdData = h.Member.DataDir()
	}
	if asksYum {
		query.Names = slices.Sorted(maps.Keys(c.Replaceable(h)))
	}
	if url, file := c.Settings.RepositoryURL, h.Files[facts.OriginRepository(c.Release)]; url != "" && file.Exists() && !c.HasPackages(h) && !bytes.Contains(file.Content, []byte("="+url+"\n")) {
		i.OwnRepositoryWorks, i.Err = host.Offers(ctx, o.Conns[h.Name], c.Package("-node"))
		if i.Err != nil {
			return i
		} else if !i.OwnRepositoryWorks {
			query.Dead = c.Settings.OriginRepository()
		}
	}
	workspace := host.NewWorkspace(o.Conns[h.Name], c.Journal.Operation())
	// An update stores the packages for its rollback from the old repository, if that still answers.
	if h.HasPackagesOf(c.Release) && asksYum && query.Dead != "" {
		present := query
		present.Dead = ""
		i.Inspection, i.Err = workspace.Inspect(ctx, present)
		if i.Err != nil || i.Offers(h.NodeUnit(), h.Package("-node")) {
			return i
		}
		i.AwaitsMirror = true
	}
	i.Inspection, i.Err = workspace.Inspect(ctx, query)
	return i
}

// Inspect adds every host's Inspection. Only the hosts that pass asksYum are asked what their repositories offer.
// With vitals, the same visit reads the hosts' part of the Preflight.
func (o *Observer) Inspect(ctx context.Context, v *target.View, asksYum func(*target.View, *facts.Host) bool, vitals bool) *target.View {
	next := *v.Cluster
	found := &preflight{Preflight: facts.Preflight{
		Vitals: map[string]host.Vitals{}, DropIns: map[string]host.Files{}, NodeDropIns: map[string]host.Files{}, Drivers: map[string][]string{},
	}}
	next.Inspections = byHost(o, v.Hosts, func(h *facts.Host) facts.Inspection {
		var beside sync.WaitGroup
		defer beside.Wait()
		if vitals {
			beside.Go(func() { found.readHost(ctx, o.Conns[h.Name], h) })
		}
		return o.inspect(ctx, v, h, asksYum(v, h))
	})
	next.Preflight = found.Preflight
	// Only an inspection shows that packages which count as stored have to be fetched again.
	inspected := v.On(&next)
	again := v.Where(func(h *facts.Host) bool { return next.Inspections[h.Name].EmptyFiles && asksYum(inspected, h) })
	maps.Copy(next.Inspections, byHost(o, again, func(h *facts.Host) facts.Inspection { return o.inspect(ctx, v, h, true) }))
	return inspected
}

// InspectDatabases settles which members of the databases are wanted back. Once an operation has begun, one
// that is not ready may only be on its way to another node, and the baseline tells.
func (o *Observer) InspectDatabases(ctx context.Context, v *target.View) *target.View {
	next := *v.Cluster
	members, ready := v.DatabaseMembers(), map[string]int{}
	if len(members) > 0 && !v.MastersUntouched() {
		if before, _ := o.ReadBaseline(ctx, v.Cluster); before != nil {
			for _, workload := range before.Workloads {
				ready[workload.Name] = workload.Ready
			}
		}
	}
	for _, member := range members {
		ready[member.Ref.String()] = max(ready[member.Ref.String()], member.Wanted)
	}
	next.DatabasesReady = ready
	return v.On(&next)
}
