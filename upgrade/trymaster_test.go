package upgrade

import (
	"testing"

	"github.com/okdup/okdup/internal/host"
)

func TestATrialWithoutItsMistakeStartsNothing(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	client := r.open(t)
	client.pool.AllowWrites()
	trial := host.MasterTrial{Config: []byte(r.must(t, "m1.test", "cat "+masterConfig))}
	mustHold(t, trial.Run(t.Context(), client.conns["m1.test"]), "without its deliberate mistake")
	r.must(t, "m1.test", "! test -e "+masterConfig+".okdup")
}
