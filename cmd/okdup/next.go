package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

// wayOn says where the hosts stand, where the run's files are, and what to type next.
func wayOn(c *cli.Context, outcome *upgrade.Outcome, failure error, logFile string) string {
	var b strings.Builder
	if outcome.Notice != "" && failure == nil {
		b.WriteString(aimed(c, outcome.Notice) + "\n")
	}
	if !outcome.Complete {
		b.WriteString(report.States(outcome.Hosts, outcome.Wording))
	}
	if len(outcome.Cordoned) > 0 {
		b.WriteString("  cordoned: " + report.Names(outcome.Cordoned) + "\n")
	}
	if _, rehearsed := rehearsal(c.Context); !rehearsed {
		if outcome.Changed {
			fmt.Fprintf(&b, "Backups: %s\nLog: %s\n", report.Harmless(outcome.BackupDir), report.Harmless(logFile))
		}
		b.WriteString(nextCommand(c, outcome, failure))
	}
	return b.String()
}

func nextCommand(c *cli.Context, outcome *upgrade.Outcome, failure error) string {
	unfinished := failure != nil || outcome.Paused != ""
	next := withFlags(c, append(strings.Fields(c.Command.HelpName), c.Args().Slice()...), slices.Concat(repeatedFlags, waysIn)...)
	for _, waiver := range waivers(c) {
		next = append(next, "--skip-check", waiver)
	}
	phases := upgrade.Phases()
	switch phase := slices.Index(phases, c.String("phase")); {
	case unfinished && phase >= 0:
		next = append(next, "--phase", phases[phase])
	case unfinished:
	case outcome.Complete:
		return ""
	case len(outcome.Aftermath.Unlisted) > 0:
		return "Next: roll back again, with -i and an inventory that has every host. Delete the Node of a host that is gone for good.\n"
	case c.Command.Name == "rollback":
		return aimed(c, "Next, to see what is left to do: okdup plan\n")
	case c.Command.Name == upgrade.MaintainNodes:
		return "Next: run the command again without --limit, for the hosts that are left.\n"
	case phase >= 0 && phase+1 < len(phases):
		next = append(next, "--phase", phases[phase+1])
	default:
		return "Next: plan again, for the hosts that are left.\n"
	}
	if !unfinished {
		return "Next: " + commandWith(c, next, c.IsSet("extra-vars")) + "\n"
	}
	again := commandWith(c, next, c.IsSet("extra-vars")) + "\n"
	if outcome.Rejected {
		return "Next: correct the inventory, or put it back as it was, and plan again.\nIf the fault was the host's own, mend it and run: " + again
	}
	if failure == nil {
		return "Next, when there is time: " + again
	}
	text := "To go on from here: " + again
	text += waysBack(c, outcome)
	if without := outcome.Aftermath.Without; without != "" {
		text += "To bring the other hosts back first: " + commandWith(c, withLimit(next, without), c.IsSet("extra-vars")) + "\n"
	}
	return text
}

// repeatedFlags say what a run does, and so belong to the command that goes on with it.
var repeatedFlags = []string{
	"to", "limit", "max-unavailable", "examples", "repo-url", "snapshot", "force-drain", "update", "run", "reboot", "discard-writes", "delete-emptydir-data", "write",
	"from-member", "all", "ca", "within",
}

// waysToHosts are the flags that lead to the cluster, and waysIn those that also lead to its backups.
var (
	waysToHosts = append([]string{"inventory", "user", "private-key", "ssh-common-args", "become"}, vaultFlagNames...)
	waysIn      = slices.Concat(waysToHosts, []string{"backup-dir"})
)

// withFlags adds to a command those of the named flags that this one was given.
func withFlags(c *cli.Context, command []string, names ...string) []string {
	for _, name := range names {
		if mode, isReboot := c.Generic(name).(*rebootValue); isReboot {
			command = append(command, mode.flags()...)
		} else if on, isSwitch := c.Value(name).(bool); on {
			command = append(command, "--"+name)
		} else if values := c.StringSlice(name); len(values) > 0 {
			for _, value := range values {
				command = append(command, "--"+name, value)
			}
		} else if !isSwitch && c.IsSet(name) {
			command = append(command, "--"+name, c.String(name))
		}
	}
	return command
}
