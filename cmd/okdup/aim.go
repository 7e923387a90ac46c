package main

import (
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
)

// aimAdvice makes each command that reaches a cluster suggest commands for that same cluster.
func aimAdvice(commands []*cli.Command) {
	for _, command := range commands {
		if findFlag(command.Flags, "lab") != nil {
			command.Before = aimWriters
		}
		aimAdvice(command.Subcommands)
	}
}

func aimWriters(c *cli.Context) error {
	flags := commandWith(c, withFlags(c, nil, waysToHosts...), c.IsSet("extra-vars"))
	c.App.Writer = report.Aimed{Writer: c.App.Writer, Flags: flags}
	c.App.ErrWriter = report.Aimed{Writer: c.App.ErrWriter, Flags: flags}
	return nil
}

// aimed adds the flags that lead to this command's cluster to each command that a text suggests.
func aimed(c *cli.Context, text string) string { return report.StyleOf(c.App.Writer).Aim(text) }
