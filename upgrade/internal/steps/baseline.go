package steps

import "github.com/okdup/okdup/upgrade/internal/change"

// Like the snapshot, the baseline is taken again by each run until a master changes: preparing may be days ahead.
var saveBaseline = Step{Name: "baseline", Title: "Note which routes answer and which workloads are ready", Recorded: true, Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.API == nil || !in.Advancing() || in.Done && !in.MastersUntouched() {
			return nil, nil
		}
		return []change.Change{change.SaveBaseline{}}, nil
	},
}
