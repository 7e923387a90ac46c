package steps

import (
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/journal"
)

// SaveBaseline runs again in each run until a master has changed, since the prepare phase may be days ahead of the rest.
var SaveBaseline = Step{Name: journal.BaselineStep, Title: "Note which routes answer and which workloads are ready", Recorded: true, Guard: true,
	Changes: func(in Input) ([]change.Change, error) {
		if in.API == nil || in.StepDone && !in.MastersUntouched() {
			return nil, nil
		}
		return []change.Change{change.SaveBaseline{}}, nil
	},
}
