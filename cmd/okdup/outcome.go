package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/interrupt"
	"github.com/okdup/okdup/upgrade"
)

// showOutcome says how a run ended, what state the cluster is in, and what to type next.
func showOutcome(c *cli.Context, outcome *upgrade.Outcome, failure error, logFile string) error {
	if findings, refused := errors.AsType[diag.Findings](failure); refused {
		return showRefusal(c, outcome, findings)
	}
	if errors.Is(failure, errDeclined) && !outcome.Changed {
		fmt.Fprint(c.App.ErrWriter, outages(report.StyleOf(c.App.ErrWriter), outcome.Aftermath))
		fmt.Fprintln(c.App.ErrWriter, "Nothing was changed. To run without being asked, add --yes.")
		return exitStatus(exitRefused)
	}
	out := forPeople(c)
	if failure != nil {
		out = c.App.ErrWriter
	}
	text := lastWords(report.StyleOf(out), outcome, failure, wayOn(c, outcome, failure, logFile))
	if err := report.Say(out, text); err != nil || failure == nil {
		return err
	}
	return exitStatus(exitFailed)
}

// showRefusal ends with what is down, since the findings may push that off the screen.
func showRefusal(c *cli.Context, outcome *upgrade.Outcome, findings diag.Findings) error {
	style := report.StyleOf(c.App.ErrWriter)
	down := outages(style, outcome.Aftermath)
	if wantsJSON(c) {
		report.Sayf(c.App.ErrWriter, "%s", down)
		return exitStatus(exitRefused) // endStream has written the findings
	}
	if !c.Bool("verbose") {
		findings = report.Brief(findings)
	}
	text := style.Findings(findings) + down
	if outcome.Refused != nil {
		text = strings.TrimPrefix(style.Snapshots(outcome.Refused)+"\n"+text, "\n")
	}
	if !outcome.Changed {
		text += "\n" + refusedUnchanged
	}
	report.Sayf(c.App.ErrWriter, "%s", text)
	return exitStatus(exitRefused)
}

const refusedUnchanged = "Refused. Nothing was changed.\n"

// lastWords repeats the cause of a failure if its log, or the verification, has pushed it off the screen.
func lastWords(style report.Style, outcome *upgrade.Outcome, failure error, wayOn string) string {
	down := outages(style, outcome.Aftermath)
	text := down
	if outcome.Verification != nil {
		text += "\n" + style.Verification(outcome.Verification)
	}
	ending := verdict(style, outcome, failure)
	text += ending
	if failure != nil && style.Scrolls(text+wayOn) {
		text += strings.TrimLeft(down, "\n")
		if cause, _, more := strings.Cut(strings.TrimSpace(ending), "\n"); more {
			text += cause + "\n"
		}
	}
	return text + wayOn
}

func verdict(style report.Style, outcome *upgrade.Outcome, failure error) string {
	switch {
	case errors.Is(failure, interrupt.ErrUnproven):
		return "\n" + style.Bold("Interrupted.") + " What had been stopped was started again, but okdup did not wait to see it work.\n"
	case errors.Is(failure, context.Canceled):
		return "\n" + style.Bold("Interrupted.") + " Every change that had begun was finished.\n"
	case failure != nil:
		return "\n" + style.Bold(style.Red("Stopped:")) + " " + style.Aim(report.Harmless(failure.Error())) + "\n\n"
	case !outcome.Changed:
		return "Nothing to change.\n"
	case outcome.Paused != "":
		return "\n" + style.Bold("Paused:") + " " + report.Harmless(outcome.Paused) + "\nNothing has failed.\n"
	case len(outcome.Aftermath.Unlisted) > 0:
		return "\n" + style.Bold("Not finished.") + " The inventory's hosts went back, but it lacks " + report.Names(outcome.Aftermath.Unlisted) + ".\n"
	case outcome.Complete:
		return "\n" + style.Bold(style.Green(report.Harmless(outcome.Wording.Complete))) + "\n"
	}
	return "\n" + style.Bold("Done.") + " " + report.Harmless(outcome.Wording.Incomplete) + "\n"
}
