package upgrade

import (
	"context"
	"maps"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// tryPackages has rpm test what the surveyed work would install, while everything still runs.
func (r *rollback) tryPackages(ctx context.Context, s *survey) {
	returns := map[string]*facts.Return{}
	for _, work := range s.work {
		for _, c := range work.Data {
			packages, is := c.(change.ReturnPackages)
			if !is {
				continue
			}
			if returns[work.Host] == nil {
				returns[work.Host] = &facts.Return{Install: host.Packages{}, Remove: host.Packages{}}
			}
			maps.Copy(returns[work.Host].Install, packages.Install)
			maps.Copy(returns[work.Host].Remove, packages.Remove)
		}
	}
	r.observer.TryReturns(ctx, s.cluster, returns)
	s.Findings = r.conclude(checks.Returns(s.cluster, returns), s.Findings)
}
