package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/restore"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// checkNewerFields finds what people have set since an upgrade, and the older release would drop.
func (s *session) checkNewerFields(ctx context.Context, v *target.View, consent bool) diag.Findings {
	newerAPI := slices.ContainsFunc(v.Masters(), func(h *facts.Host) bool { return !v.MasterDone(h) })
	if v.API == nil || !newerAPI {
		return nil
	}
	fields, err := s.observer.NewerFields(ctx, v.Cluster, v.Release)
	var message string
	switch {
	case err != nil:
		message = fmt.Sprintf("okdup cannot tell which fields %s would drop: %v", v.Release, err)
	case len(fields) == 0:
		return nil
	default:
		lines := []string{v.Release.Name + " cannot keep these, which were set since the upgrade:"}
		for _, field := range fields {
			lines = append(lines, field.String())
		}
		message = strings.Join(lines, "\n")
	}
	if consent {
		return diag.Findings{restore.DataLoss(diag.Warning, message, "none: --discard-writes accepts that, and the rollback's snapshot keeps them")}
	}
	return diag.Findings{restore.DataLoss(diag.Error, message, "take them out first, or accept that with --discard-writes")}
}
