package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/journal"
	"github.com/okdup/okdup/upgrade/internal/settings"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// APITries is for oc, which goes through the load balancer and can meet a master that is restarting
// or an object that changes under it. The tries span two and a half minutes.
const APITries = 10

// MigrateBefore migrates the stored objects once, and is skipped if any master has changed already.
func MigrateBefore(changed func(*target.View, *facts.Host) bool) Step {
	return Step{Name: "migrate-before", Title: "Migrate stored objects before the masters change", Recorded: true,
		Changes: func(in Input) ([]change.Change, error) {
			if in.StepDone || slices.ContainsFunc(in.Masters(), func(h *facts.Host) bool { return changed(in.View, h) }) {
				return nil, nil
			}
			return Migrate(in.Settings.MigrateBefore, facts.OC("adm", "migrate", "legacy-hpa", "--confirm")), nil
		},
	}
}

var MigrateAfter = Step{Name: "migrate-after", Title: "Migrate stored objects to the new formats", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.StepDone {
			return nil, nil
		}
		return Migrate(in.Settings.MigrateAfter), nil
	},
}

// Migrate rewrites every stored object, and then runs any further commands.
func Migrate(migration settings.Migration, further ...[]string) []change.Change {
	if !migration.Enabled {
		return nil
	}
	var changes []change.Change
	if migration.Fatal {
		changes = append(changes, change.AwaitAPIs{})
	}
	for _, args := range append([][]string{facts.OC("adm", "migrate", "storage", "--include=*", "--confirm")}, further...) {
		changes = append(changes, change.Migrate{Args: args, Tries: APITries, Optional: !migration.Fatal})
	}
	return changes
}

var ReconcileSCCs = Step{Name: "sccs", Title: "Add the new defaults to the security context constraints", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.StepDone {
			return nil, nil
		}
		args := facts.OC("adm", "policy", "reconcile-sccs", "--confirm", "--additive-only=true", "-o", "name")
		return []change.Change{change.Command{Args: args, Tries: APITries}}, nil
	},
}

// ReconciledSCCs reports whether the open operation has reset the stock security context constraints.
func ReconciledSCCs(j journal.State) bool { return j.Has(journal.StepDone, ReconcileSCCs.Name, "") }
