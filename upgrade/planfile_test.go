package upgrade

import (
	"errors"
	"slices"
	"testing"

	"github.com/okdup/okdup/diag"
)

// The file was saved by the first okdup, for a lab of small.ini. This one has more to do, which that plan did not approve.
func TestAnEarlierOkdupsPlanOpensAndIsStale(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	saved, err := LoadPlan("testdata/first-plan.json")
	if err != nil {
		t.Fatal(err)
	}
	saved.Cluster = r.plan(t).Cluster
	outcome, err := r.open(t).Apply(t.Context(), saved, ApplyOptions{})
	findings, _ := errors.AsType[diag.Findings](err)
	if outcome.Changed || !slices.Equal(errorsOf(findings), []string{"plan-stale"}) {
		t.Errorf("changed is %t, and the error: %v", outcome.Changed, err)
	}
}
