package engine

import (
	"slices"

	"github.com/okdup/okdup/internal/interrupt"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// holdLeftDown keeps an interrupt from ending the run before it has started what an earlier run left stopped.
func (e *Executor) holdLeftDown(c *target.View) error {
	e.leftDown = map[string]bool{}
	for _, h := range c.Hosts {
		down := h.KubeletDown() || h.APIDown() || h.EtcdDown()
		if !down || !e.resumes(c, h) {
			continue
		}
		if err := e.runShield.Hold(h.Name); err != nil {
			return err
		}
		e.leftDown[h.Name] = true
	}
	return nil
}

// resumes reports whether the job goes on with work on the host that an earlier run began.
func (e *Executor) resumes(c *target.View, h *facts.Host) bool {
	if e.Job.LeftStopped != nil && e.Job.Chosen(h) && e.Job.LeftStopped(c.Journal, h) {
		return true
	}
	return slices.ContainsFunc(e.Job.Procedure, func(stage steps.Stage) bool {
		return stage.On != nil && slices.Contains(e.Job.turns(stage, c), h) && stage.InTurn(c, h)
	})
}

// takeOverHold moves a hold of holdLeftDown from the run to the resumed turn, so that after an interrupt no other host begins.
func (e *Executor) takeOverHold(turn *interrupt.Shield, stage steps.Stage, h *facts.Host) error {
	if h == nil || !e.leftDown[h.Name] || stage.Pace == steps.Together || !stage.InTurn(e.facts(), h) {
		return nil
	}
	return turn.TakeOver(e.runShield, h.Name)
}
