package observe

import (
	"context"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Offers asks yum on each of these hosts, and is keyed by their names.
func (o *Observer) Offers(ctx context.Context, hosts []*facts.Host) map[string]facts.Offer {
	return byHost(o, hosts, func(h *facts.Host) facts.Offer {
		builds, err := host.OfferedBuilds(ctx, o.Conns[h.Name], h.NodeUnit())
		return facts.Offer{Builds: builds, Err: err}
	})
}

// tryReturns has rpm test each host's Return, by name. It leaves out a host that lacks a package's file.
func (o *Observer) tryReturns(ctx context.Context, c *facts.Cluster, returns map[string]*facts.Return) {
	hosts := c.Where(func(h *facts.Host) bool {
		r := returns[h.Name]
		return r != nil && len(r.Install) > 0 && len(c.Inspections[h.Name].Unstored(r.Install)) == 0
	})
	o.each(hosts, func(h *facts.Host) {
		r := returns[h.Name]
		r.Problems, r.Err = host.NewWorkspace(o.Conns[h.Name], c.Journal.Operation()).TryReturn(ctx, r.Install, r.Remove)
	})
}

// supplies asks each host that has needs, by name, whether it could meet them.
func (o *Observer) supplies(ctx context.Context, c *target.View, needs map[string]facts.Needs) map[string]*facts.Supply {
	hosts := c.Where(func(h *facts.Host) bool { _, found := needs[h.Name]; return found })
	supplies := map[string]*facts.Supply{}
	for _, h := range hosts {
		supplies[h.Name] = &facts.Supply{Needs: needs[h.Name]}
	}
	taken := map[string]bool{}
	// No more hosts at a time than stay connected between the two visits.
	for some := range slices.Chunk(hosts, remote.MostHosts()) {
		o.each(some, func(h *facts.Host) { supplies[h.Name].Err = o.takeStock(ctx, c, h, supplies[h.Name]) })
		o.askRegistries(ctx, some, supplies, taken)
	}
	return supplies
}

// askRegistries checks a host's images, and notes in taken each one that no other host need check.
func (o *Observer) askRegistries(ctx context.Context, hosts []*facts.Host, supplies map[string]*facts.Supply, taken map[string]bool) {
	// Registries limit requests. So one host asks for each image, and the others only show that they reach its registry.
	questions := map[string][]string{}
	for _, h := range hosts {
		reached := map[string]bool{}
		for _, image := range supplies[h.Name].Lacking {
			if registry, _, _ := strings.Cut(image, "/"); !taken[image] || !reached[registry] {
				questions[h.Name], taken[image], reached[registry] = append(questions[h.Name], image), true, true
			}
		}
	}
	o.each(hosts, func(h *facts.Host) {
		if s := supplies[h.Name]; len(questions[h.Name]) > 0 {
			s.Refused, s.Err = host.AskRegistries(ctx, o.Conns[h.Name], questions[h.Name])
		}
	})
}

func (o *Observer) takeStock(ctx context.Context, c *target.View, h *facts.Host, s *facts.Supply) (err error) {
	// A job of an earlier run holds yum's lock.
	if len(s.Needs.Packages) > 0 && h.Job() == "" {
		if s.Resolution, err = host.ResolvePackages(ctx, o.Conns[h.Name], s.Repositories, s.Needs.Packages); err != nil {
			return err
		}
	}
	s.NodeVersion = s.Resolution.Packages[h.NodeUnit()].Version
	if c.HasPackages(h) {
		s.NodeVersion = h.Package("-node").Version
	}
	known := slices.DeleteFunc(s.AllImages(s.NodeVersion), func(image string) bool { return strings.Contains(image, "${") })
	if len(known) > 0 && h.Minimums.Images && h.CRIO() {
		// Whatever the host has now is Docker's, or is about to be deleted.
		s.Lacking = known
	} else if len(known) > 0 && h.Minimums.Images {
		s.Lacking, err = host.MissingImages(ctx, o.Conns[h.Name], known)
	}
	return err
}
