package main

import (
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/upgrade"
)

func restoreCommand() *cli.Command {
	return &cli.Command{
		Name:      "restore",
		Usage:     "bring etcd back from a backup, or from the newest member that has survived",
		UsageText: "okdup restore -i hosts BACKUP [--discard-writes]\nokdup restore -i hosts --from-member",
		Args:      true, ArgsUsage: "BACKUP", Action: restoreEtcd,
		Flags: connectionFlags(runFlags(
			&cli.BoolFlag{Name: "from-member", Usage: "after a loss of quorum, restore the newest data that a member has", DisableDefaultText: true},
			discardWritesFlag(), deleteEmptyDirDataFlag(), skipCheckFlag(),
		)...),
	}
}

func restoreEtcd(c *cli.Context) error {
	options := upgrade.RestoreOptions{Backup: c.Args().First(), DiscardWrites: c.Bool("discard-writes")}
	switch {
	case c.Bool("from-member") && c.NArg() > 0:
		return usagef("give a backup or --from-member, not both")
	case !c.Bool("from-member") && (c.NArg() != 1 || options.Backup == ""):
		return usagef("name one backup: a folder in %s, or a snapshot; or give --from-member", upgrade.DefaultBackupDir)
	}
	request, err := recoveryRequest(c)
	if err != nil {
		return err
	}
	if c.Bool("dry-run") {
		return dryRun(c, request, func(client *upgrade.Client) (*upgrade.Plan, error) { return client.PlanRestore(c.Context, options) })
	}
	return changeCluster(c, request, func(client *upgrade.Client, run upgrade.RunOptions) (*upgrade.Outcome, error) {
		options.RunOptions = run
		return client.Restore(c.Context, options)
	})
}
