package main

import (
	"errors"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/apis"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

func checkAPIsCommand() *cli.Command {
	return &cli.Command{
		Name:      "apis",
		Usage:     "find the objects whose API a release has removed, in files, folders, standard input (-) or the cluster",
		UsageText: "okdup check apis --to 4.N PATH...\nokdup check apis --to 4.N -i hosts",
		ArgsUsage: "PATH...",
		Flags:     connectionFlags(targetFlag(), outputFlag("text", "json"), skipCheckFlag()),
		Action:    checkAPIs,
	}
}

func checkAPIs(c *cli.Context) error {
	target, err := targetRelease(c)
	if err != nil {
		return err
	}
	paths, live := c.Args().Slice(), c.IsSet("inventory") || c.IsSet("lab")
	if len(paths) == 0 && !live {
		return usagef("name files or folders, - for standard input, or -i INVENTORY for the cluster")
	} else if slices.Contains(paths, "") {
		return usagef("a path is empty")
	}
	// Reading a file holds its text twice for a moment, and the collector would let the heap grow to twice that.
	limit := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, 768<<20))
	defer debug.SetMemoryLimit(limit)
	checker := apis.NewChecker(target)
	if len(paths) > 0 {
		if err := checker.Files(c.Context, paths, c.App.Reader); err != nil {
			return err
		}
	}
	var unreached diag.Findings
	if live {
		// What the files showed is still worth telling.
		if err := checkClusterAPIs(c, checker); err != nil && (len(paths) == 0 || !errors.As(err, &unreached)) {
			return err
		}
	}
	found := checker.Report()
	found.Findings = append(waived(c, found.Findings), unreached...).Sorted()
	if err := show(c, found, report.Style.APICheck); err != nil {
		return err
	}
	return checkStatus(found.Findings)
}

func checkClusterAPIs(c *cli.Context, checker *apis.Checker) error {
	client, err := openCluster(c, requestOf(c, upgrade.Request{}), nil)
	if err != nil {
		return err
	}
	defer client.Close()
	api, err := client.API(c.Context)
	if err != nil {
		return err
	}
	return checker.Cluster(c.Context, api)
}
