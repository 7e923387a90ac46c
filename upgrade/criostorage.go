package upgrade

import (
	"context"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// judgeWipes finds the images that would go for good with CRI-O's storage. A host that is part-way has
// been judged before its turn, and so has each host of a rollback that has begun.
func (c *Client) judgeWipes(ctx context.Context, s *survey) diag.Findings {
	if len(checks.UnfinishedRollback(s.cluster)) > 0 {
		return nil
	}
	wiped := map[string]bool{}
	for _, work := range s.work {
		for _, planned := range work.Data {
			if _, wipes := planned.(change.WipeCRIO); wipes {
				wiped[work.Host] = true
			}
		}
	}
	hosts := s.cluster.Where(func(h *facts.Host) bool { return wiped[h.Name] && !s.cluster.PartWay(h) })
	return checks.CRIOImages(hosts, c.observer.ExamineCRIOImages(ctx, hosts))
}
