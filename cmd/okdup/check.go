package main

import (
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/release"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:        "check",
		Usage:       "find what will not carry over to OKD 4",
		Subcommands: []*cli.Command{checkAPIsCommand(), checkBundlesCommand(), checkCRDsCommand()},
	}
}

func targetFlag() cli.Flag {
	return &cli.StringFlag{Name: "to", Usage: "check against `RELEASE`, such as 4.16"}
}

func targetRelease(c *cli.Context) (release.Release, error) {
	if !c.IsSet("to") {
		return 0, usagef("name the release to check against, as in --to 4.16")
	}
	target, err := release.ParseTarget(c.String("to"))
	if err != nil {
		return 0, usagef("--to: %v", err)
	}
	return target, nil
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
