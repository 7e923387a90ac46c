package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/report"
	"github.com/okdup/okdup/upgrade"
)

// showOutcome says how a run ended, what state the cluster is in, and what to type next.
func showOutcome(c *cli.Context, outcome *upgrade.Outcome, failure error, logFile string) error {
	if _, refused := errors.AsType[diag.Findings](failure); refused {
		return failure
	}
	if errors.Is(failure, errDeclined) && !outcome.Changed {
		fmt.Fprintln(c.App.ErrWriter, "Nothing was changed. To run without being asked, add --yes.")
		return exitStatus(exitRefused)
	}
	out := forPeople(c)
	if failure != nil {
		out = c.App.ErrWriter
	}
	style := report.StyleOf(out)
	var b strings.Builder
	if outcome.Verification != nil {
		b.WriteString("\n" + style.Verification(outcome.Verification))
	}
	switch {
	case errors.Is(failure, context.Canceled):
		b.WriteString("\n" + style.Bold("Interrupted.") + " Every change that had begun was finished.\n")
	case failure != nil:
		b.WriteString("\n" + style.Bold(style.Red("Stopped:")) + " " + report.Harmless(failure.Error()) + "\n\n")
	case !outcome.Changed:
		b.WriteString("Nothing to change.\n")
	case outcome.Complete:
		b.WriteString("\n" + style.Bold(style.Green("The cluster is at 3.10.")) + "\n")
	default:
		b.WriteString("\n" + style.Bold("Done.") + " The upgrade is not complete yet.\n")
	}
	if !outcome.Complete {
		b.WriteString(report.States(outcome.Hosts))
	}
	if len(outcome.Cordoned) > 0 {
		b.WriteString("  cordoned: " + report.Names(outcome.Cordoned) + "\n")
	}
	if _, rehearsed := rehearsal(c.Context); !rehearsed {
		if outcome.Changed {
			fmt.Fprintf(&b, "Backups: %s\nLog: %s\n", report.Harmless(outcome.BackupDir), report.Harmless(logFile))
		}
		b.WriteString(nextCommand(c, outcome, failure != nil))
	}
	if _, err := io.WriteString(out, b.String()); err != nil || failure == nil {
		return err
	}
	return exitStatus(exitFailed)
}

func nextCommand(c *cli.Context, outcome *upgrade.Outcome, failed bool) string {
	next := []string{"okdup", "apply"}
	next = append(next, c.Args().Slice()...)
	for _, name := range []string{"inventory", "limit", "examples", "user", "private-key", "ssh-common-args", "backup-dir"} {
		if c.IsSet(name) {
			next = append(next, "--"+name, c.String(name))
		}
	}
	for _, name := range []string{"become", "force-drain"} {
		if c.Bool(name) {
			next = append(next, "--"+name)
		}
	}
	for _, waiver := range waivers(c) {
		next = append(next, "--skip-check", waiver)
	}
	phases := upgrade.Phases()
	switch phase := slices.Index(phases, c.String("phase")); {
	case failed && phase >= 0:
		next = append(next, "--phase", phases[phase])
	case failed:
	case outcome.Complete:
		return ""
	case phase >= 0 && phase+1 < len(phases):
		next = append(next, "--phase", phases[phase+1])
	default:
		return "Next: plan again, for the hosts that are left.\n"
	}
	label := "Next: "
	if failed {
		label = "To go on from here: "
	}
	return label + commandWith(c, next, c.IsSet("extra-vars")) + "\n"
}
