package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// Flags hold parsing state, so each command gets its own from these functions.

func inventoryFlag() cli.Flag {
	return &cli.StringFlag{
		Name:        "inventory",
		Aliases:     []string{"i", "inventory-file"},
		Usage:       "read the Ansible inventory `FILE`",
		DefaultText: "$ANSIBLE_INVENTORY, ansible.cfg, /etc/ansible/hosts",
		TakesFile:   true,
	}
}

func extraVarsFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name:      "extra-vars",
		Aliases:   []string{"e"},
		Usage:     "set `VARS` over the inventory's: key=value, JSON or @file",
		KeepSpace: true,
	}
}

// outputFlag offers formats, of which the first is the default.
func outputFlag(formats ...string) cli.Flag {
	return &cli.StringFlag{
		Name:    "output",
		Aliases: []string{"o"},
		Usage:   "print as `FORMAT`: " + strings.Join(formats, ", "),
		Value:   formats[0],
		Action: func(_ *cli.Context, format string) error {
			if !slices.Contains(formats, format) {
				return usagef("unknown output format %q; the formats are %s", format, strings.Join(formats, ", "))
			}
			return nil
		},
	}
}

func skipCheckFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "skip-check", Usage: "turn the errors of check `NAME[@HOST]` into warnings"}
}

func detailedExitCodeFlag() cli.Flag {
	return &cli.BoolFlag{Name: "detailed-exitcode", Usage: "exit with 2 if there are changes", DisableDefaultText: true}
}

// waivers lists the values of --skip-check, for diag.Findings.Waive.
func waivers(c *cli.Context) []string {
	return strings.FieldsFunc(strings.Join(c.StringSlice("skip-check"), ","), func(r rune) bool { return r == ',' })
}

func wantsJSON(c *cli.Context) bool { return c.String("output") == "json" }
