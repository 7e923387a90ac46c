package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/upgrade/internal/engine"
	"github.com/okdup/okdup/upgrade/internal/operation"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// DefaultHostTime is what a host is expected to take unless ApplyOptions says otherwise.
const DefaultHostTime = 10 * time.Minute

// ApplyOptions shape one run of Apply.
type ApplyOptions struct {
	RunOptions
	// Phase is one of Phases, or empty for all.
	Phase string
	// StopBy, unless it is zero, is when the run should have ended. It starts no host that it cannot
	// expect to finish by then, going by HostTime until it has timed one.
	StopBy   time.Time
	HostTime time.Duration
	// Saved is the plan that was saved last, or nil. A run without an approved plan follows it, if it is for
	// the same cluster and is not finished.
	Saved *Plan
}

// Apply makes the changes that are left, provided that the approved plan holds them. With a nil plan
// it plans afresh, and Confirm approves. The Outcome is never nil. An error that is a diag.Findings
// means that nothing was changed.
func (c *Client) Apply(ctx context.Context, approved *Plan, options ApplyOptions) (*Outcome, error) {
	r := c.newRun(command{kind: operation.Apply, phase: steps.Phase(options.Phase)}, options.RunOptions)
	defer r.close()
	r.approved, r.saved = approved, options.Saved
	r.deadline = engine.Deadline{At: options.StopBy, HostTime: cmp.Or(options.HostTime, DefaultHostTime)}
	if options.Phase != "" && !slices.Contains(Phases(), options.Phase) {
		return r.outcome, fmt.Errorf("upgrade: there is no phase %q", options.Phase)
	}
	if err := r.sameLab(); err != nil {
		return r.outcome, err
	}
	err := r.driveLocked(ctx, "apply")
	r.outcome.PlanDone = err == nil && r.outcome.Changed && r.approvedDone()
	r.noteAftermath(ctx, err)
	return r.result(err)
}
