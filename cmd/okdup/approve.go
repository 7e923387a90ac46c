package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

func approveCommand() *cli.Command {
	return &cli.Command{
		Name:      "approve",
		Usage:     "approve the certificate renewals that the inventory's nodes have asked for",
		UsageText: "okdup approve -i hosts [--yes]",
		Flags: connectionFlags(outputFlag("text", "json"), yesFlag(),
			&cli.StringFlag{Name: "limit", Aliases: []string{"l"}, Usage: "approve only for the hosts that match `PATTERN`"},
			&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print nothing if no node has asked", DisableDefaultText: true},
			durationFlag("wait-timeout", "give the controllers `TIME` to sign", time.Minute),
		),
		Action: approve,
	}
}

func approve(c *cli.Context) error {
	client, err := openRecovery(c, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	var announced *upgrade.Approval
	approval, err := client.Approve(c.Context, upgrade.ApproveOptions{WaitTimeout: c.Duration("wait-timeout"), Confirm: func(wanted *upgrade.Approval) error {
		announced = new(*wanted)
		fmt.Fprintln(forPeople(c), report.StyleOf(forPeople(c)).Renewals(wanted))
		return ask(c, bufio.NewReader(c.App.Reader), "Approve "+report.Plural(len(wanted.Approved), "request"))
	}})
	if errors.Is(err, errDeclined) {
		fmt.Fprintln(c.App.ErrWriter, "Nothing was approved. To run without being asked, add --yes.")
		return exitStatus(exitRefused)
	} else if err != nil {
		return err
	}
	failed := approval.Findings.Err() != nil
	switch out := c.App.Writer; {
	case announced == nil && !failed && c.Bool("quiet"):
	case wantsJSON(c):
		err = report.JSON(out, approval)
	case announced == nil && failed:
		_, err = io.WriteString(out, report.StyleOf(out).Renewals(approval)+"\nNothing was approved.\n")
	case announced == nil:
		_, err = io.WriteString(out, report.StyleOf(out).Renewals(approval)+"\nNothing to approve.\n")
	default:
		news := slices.DeleteFunc(approval.Findings, func(f diag.Finding) bool { return slices.Contains(announced.Findings, f) })
		_, err = fmt.Fprintf(out, "%sApproved %s.\n", report.StyleOf(out).Findings(news), report.Plural(len(approval.Approved), "request"))
	}
	if err == nil && failed {
		return exitStatus(exitFailed)
	}
	return err
}
