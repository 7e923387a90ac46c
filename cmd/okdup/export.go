package main

import (
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/okd4/pools"
	"github.com/okdup/okdup/internal/feature/report"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:  "export",
		Usage: "write manifests for an OKD 4 cluster",
		Subcommands: []*cli.Command{{
			Name:      "pools",
			Usage:     "print the node groups as MachineConfigPools and KubeletConfigs, offline",
			UsageText: "okdup export pools -i hosts >pools.yaml",
			Flags:     []cli.Flag{inventoryFlag(), extraVarsFlag(), outputFlag("yaml", "json"), skipCheckFlag()},
			Action:    exportPools,
		}},
	}
}

func exportPools(c *cli.Context) error {
	inv, err := loadInventory(c)
	if err != nil {
		return err
	}
	list, findings := pools.Export(inv)
	if list == nil {
		// No waiver makes up for groups that cannot be read.
		return findings
	}
	findings = waived(c, findings)
	if err := findings.Err(); err != nil {
		return err
	}
	if err := report.Findings(c.App.ErrWriter, findings); err != nil {
		return err
	}
	return printList(c, list)
}
