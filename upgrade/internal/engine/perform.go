package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/interrupt"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

// perform makes one change of a turn; h is nil for a turn of the cluster. An interrupt may end a wait, but never
// a write, and it is held back from when a service stops until its successor has started.
func (e *Executor) perform(turn *interrupt.Shield, stage steps.Stage, h *facts.Host, env *change.Env, c change.Change) error {
	d := c.Describe()
	// A drain runs even after an interrupt, since it is the drain's failure that uncordons the node.
	if err := turn.Err(); err != nil && d.Action != change.ActionDrain {
		return err
	}
	role := change.Bystander
	if h != nil {
		role = change.RoleOf(c, h)
	}
	switch role {
	case change.Stops:
		if err := e.shieldFor(turn, stage).Hold(h.Name); err != nil {
			return err
		}
	case change.Admits:
		turn.Started(h.Name)
	case change.Resumes, change.Proves:
		e.runShield.Release(h.Name)
		turn.Release(h.Name)
	case change.Bystander:
	}
	for _, part := range change.Parts(c) {
		env.Emit(diag.Changing, strings.TrimSpace(part.Action+" "+part.Target))
	}
	if !d.Interruptible() {
		return c.Apply(context.WithoutCancel(turn), env)
	}
	err := c.Apply(turn, env)
	if role == change.Proves && errors.Is(err, context.Canceled) {
		return fmt.Errorf("%s: %w: %w", h.Name, interrupt.ErrUnproven, err)
	}
	return err
}

// shieldFor picks the shield that holds interrupts back. Where hosts stop together it is the run's, since only later stages start them.
func (e *Executor) shieldFor(turn *interrupt.Shield, stage steps.Stage) *interrupt.Shield {
	if stage.Pace == steps.Together {
		return e.runShield
	}
	return turn
}
