package main

import (
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:        "check",
		Usage:       "find what will not carry over to OKD 4",
		Subcommands: []*cli.Command{},
	}
}

// waived applies --skip-check to the findings of a check, and sorts them.
func waived(c *cli.Context, findings diag.Findings) diag.Findings {
	return append(findings.Waive(waivers(c)), findings.IdleWaivers(waivers(c))...).Sorted()
}

// checkStatus is what a check returns once it has shown its findings.
func checkStatus(findings diag.Findings) error {
	if findings.Err() != nil {
		return exitStatus(exitRefused)
	}
	return nil
}
