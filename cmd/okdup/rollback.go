package main

import (
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/upgrade"
)

func rollbackCommand() *cli.Command {
	return &cli.Command{
		Name:      "rollback",
		Usage:     "undo the latest upgrade, update, rollout or renewal; run it again to finish a run that stopped",
		UsageText: "okdup rollback -i hosts [--snapshot NAME] [--discard-writes]\nokdup rollback -i hosts --limit WORKER",
		Flags: clusterFlags(
			verboseFlag(), forceDrainFlag(), deleteEmptyDirDataFlag(), outputFlag("text", "json"), yesFlag(), backupDirFlag(), waitTimeoutFlag(),
			&cli.StringFlag{Name: "to", Usage: "go back only if that leads to the release or `BUILD`; needed to go past the latest operation"},
			&cli.StringFlag{Name: "max-unavailable", Usage: "take an update or rollout back on `N` nodes at once, or on N% of them", DefaultText: "openshift_upgrade_nodes_serial, or 1"},
			&cli.StringFlag{Name: "snapshot", Usage: "restore etcd from the upgrade's snapshot `NAME`", DefaultText: "the last from before a master changed"},
			discardWritesFlag(),
		),
		Action: func(c *cli.Context) error {
			request, planned, err := rollbackTarget(c)
			if err != nil {
				return err
			}
			return changeCluster(c, request, func(client *upgrade.Client, run upgrade.RunOptions) (*upgrade.Outcome, error) {
				return client.Rollback(c.Context, upgrade.RollbackOptions{
					RunOptions: run, Snapshot: c.String("snapshot"), To: c.String("to"), Planned: planned, DiscardWrites: c.Bool("discard-writes"),
					PaceGiven: c.IsSet("max-unavailable"),
				})
			})
		},
	}
}
