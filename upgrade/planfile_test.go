package upgrade

import (
	"errors"
	"testing"
)

// The file was saved by the first okdup, for a lab of small.ini. Never make it anew: if a file of
// okdup's own has to change, add its digest to corrected.
func TestAnEarlierOkdupsPlanStillApplies(t *testing.T) {
	t.Parallel()
	r := rehearse(t, "small.ini")
	saved, err := LoadPlan("testdata/first-plan.json")
	if err != nil {
		t.Fatal(err)
	}
	saved.Cluster = r.plan(t).Cluster
	accepted := errors.New("the plan was accepted")
	_, err = r.open(t).Apply(t.Context(), saved, ApplyOptions{RunOptions: RunOptions{Confirm: func(*Plan) error { return accepted }}})
	if !errors.Is(err, accepted) {
		t.Error(err)
	}
}
