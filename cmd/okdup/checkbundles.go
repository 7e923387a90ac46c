package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/okd4/bundles"
	"github.com/okdup/okdup/internal/feature/report"
)

func checkBundlesCommand() *cli.Command {
	return &cli.Command{
		Name:      "bundles",
		Usage:     "check an operator's bundles and update graph, as a release's catalog would hold them",
		UsageText: "okdup check bundles --to 4.N DIR [-o dot]",
		ArgsUsage: "DIR",
		Flags:     []cli.Flag{targetFlag(), outputFlag("text", "json", "dot"), skipCheckFlag()},
		Action:    checkBundles,
	}
}

func checkBundles(c *cli.Context) error {
	target, err := targetRelease(c)
	if err != nil {
		return err
	}
	if c.NArg() != 1 || c.Args().First() == "" {
		return usagef("name one folder: a bundle, a package of bundles, or a folder of packages")
	}
	found, err := bundles.Check(c.Context, c.Args().First(), target)
	if err != nil {
		return err
	}
	found.Findings = waived(c, found.Findings)
	if c.String("output") != "dot" {
		err = show(c, found, report.Style.BundleCheck)
	} else if _, err = io.WriteString(c.App.Writer, report.BundleDot(found)); err == nil {
		err = report.Findings(c.App.ErrWriter, found.Findings)
	}
	if err != nil {
		return err
	}
	return checkStatus(found.Findings)
}
