package steps

import (
	"slices"

	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// apiTries is for oc, which goes through the load balancer and can meet a master that is restarting
// or an object that changes under it. The tries span two and a half minutes.
const apiTries = 10

// migrateEarly finds objects that cannot be migrated while nothing is down yet, and leaves the
// migration in the outage window little to write.
var migrateEarly = Step{Name: "migrate-early", Title: "Migrate stored objects with the 3.9 client", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		begun := slices.ContainsFunc(in.Masters(), func(h *facts.Host) bool { return h.Package("-clients").Is(settings.To) })
		if in.Done || begun {
			return nil, nil
		}
		return migrate(in.Settings.MigrateBefore, storage), nil
	},
}

var migrateBefore = Step{Name: "migrate-before", Title: "Migrate stored objects before the masters change", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		changed := func(h *facts.Host) bool {
			if in.Updating() {
				return in.MasterDone(h)
			}
			return !h.Units[h.APIUnit()].Loaded()
		}
		if in.Done || slices.ContainsFunc(in.Masters(), changed) {
			return nil, nil
		}
		return migrate(in.Settings.MigrateBefore, storage, facts.OC("adm", "migrate", "legacy-hpa", "--confirm")), nil
	},
}

var migrateAfter = Step{Name: "migrate-after", Title: "Migrate stored objects to 3.10's formats", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Done || !in.Advancing() {
			return nil, nil
		}
		return migrate(in.Settings.MigrateAfter, storage), nil
	},
}

var storage = facts.OC("adm", "migrate", "storage", "--include=*", "--confirm")

func migrate(migration settings.Migration, commands ...[]string) []change.Change {
	if !migration.Enabled {
		return nil
	}
	var changes []change.Change
	if migration.Fatal {
		changes = append(changes, change.AwaitAPIs{})
	}
	for _, args := range commands {
		changes = append(changes, change.Migrate{Args: args, Tries: apiTries, Optional: !migration.Fatal})
	}
	return changes
}

var reconcileSCCs = Step{Name: "sccs", Title: "Add 3.10's defaults to the security context constraints", Recorded: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.Done || !in.Advancing() {
			return nil, nil
		}
		args := facts.OC("adm", "policy", "reconcile-sccs", "--confirm", "--additive-only=true", "-o", "name")
		return []change.Change{change.Command{Args: args, Tries: apiTries}}, nil
	},
}
