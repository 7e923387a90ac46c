package checks

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/hook"
)

// commandsInHooks judges every hook, and commandsInHooksThatRun only those of the planned changes.
func commandsInHooks(c *Checker) { c.removedCommands(c.Hosts) }

func commandsInHooksThatRun(c *Checker) {
	c.removedCommands(c.Affected(func(e change.Effects) bool { return e.RunsHooks }))
}

func (c *Checker) removedCommands(hosts []*facts.Host) {
	severity := diag.Error
	if c.Resuming {
		severity = diag.Warning
	}
	seen := map[*hook.File]bool{}
	for _, h := range hosts {
		for _, k := range h.Hooks {
			if seen[k.File] {
				continue
			}
			seen[k.File] = true
			for _, removed := range k.RemovedBy(c.Release) {
				c.Report(diag.Finding{
					Check: "hook-command", Severity: severity, File: k.Path, Line: removed.Line,
					Message: fmt.Sprintf("the hook runs '%s', which %s no longer has", removed.Command, c.Release), Fix: "use " + removed.Instead,
				})
			}
		}
	}
}
