package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/restore"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// checkNewerFields finds what people have set since an upgrade, and the older release would drop.
func (s *session) checkNewerFields(ctx context.Context, v *target.View, consent bool) (change.OnlyFields, diag.Findings) {
	var found change.OnlyFields
	newerAPI := slices.ContainsFunc(v.Masters(), func(h *facts.Host) bool { return !v.MasterDone(h) })
	// An interrupted turn is finished first, and the survey after it can read the API.
	interrupted := v.API == nil && slices.ContainsFunc(v.Masters(), v.PartWay)
	if !newerAPI || interrupted {
		return found, nil
	}
	err := v.APIErr
	if v.API != nil {
		var fields []facts.NewerField
		fields, err = s.observer.NewerFields(ctx, v.Cluster, v.Release)
		for _, field := range fields {
			found.Listed = append(found.Listed, field.String())
		}
	}
	message := v.Release.Name + " cannot keep these, which were set since the upgrade:\n" + strings.Join(found.Listed, "\n")
	fix := "take them out first"
	switch {
	case err != nil:
		found.Unknown = true
		message, fix = fmt.Sprintf("okdup cannot tell which fields %s would drop: %v", v.Release, err), "repair the API first"
	case len(found.Listed) == 0:
		return found, nil
	}
	if consent {
		return found, diag.Findings{restore.DataLoss(diag.Warning, message, "none: --discard-writes accepts that, and the rollback's snapshot keeps them")}
	}
	return found, diag.Findings{restore.DataLoss(diag.Error, message, fix+", or accept that with --discard-writes")}
}
