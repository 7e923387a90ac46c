package main

import (
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

func backupCommand() *cli.Command {
	return &cli.Command{
		Name:      "backup",
		Usage:     "save etcd and every host's configuration on this machine, and read them through",
		UsageText: "okdup backup -i hosts [--backup-dir DIR] [--keep N] [--quiet]\nokdup backup --check DIR",
		Flags: clusterFlags(outputFlag("text", "json"), backupDirFlag(),
			&cli.IntFlag{Name: "keep", Usage: "then delete this cluster's backups but the newest `N`, and the newest N whole ones", DefaultText: "all"},
			&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print nothing unless something is wrong", DisableDefaultText: true},
			&cli.StringFlag{Name: "check", Usage: "read the backup in `DIR` again, and connect to nothing", TakesFile: true}),
		Action: backUp,
	}
}

func backUp(c *cli.Context) error {
	switch {
	case c.IsSet("keep") && c.IsSet("check"):
		return usagef("--check deletes nothing; leave out --keep")
	case c.IsSet("keep") && c.Int("keep") < 1:
		return usagef("--keep must be at least 1")
	}
	outliveReader()
	get := takeBackup
	if c.IsSet("check") {
		get = func(c *cli.Context) (*upgrade.Backup, error) { return upgrade.CheckBackup(c.String("check")) }
	}
	backup, err := get(c)
	if err != nil {
		return err
	}
	switch out := c.App.Writer; {
	case c.Bool("quiet") && backup.Whole && backup.Findings.Err() == nil:
	case wantsJSON(c):
		err = report.JSON(out, backup)
	default:
		if !c.IsSet("check") {
			backup.Cluster.Lab = c.String("lab") // a backup's own document does not record that
		}
		err = report.Say(out, report.StyleOf(out).Backup(backup))
	}
	switch {
	case err != nil || backup.Findings.Err() == nil:
		return err
	case c.IsSet("check"):
		return exitStatus(exitRefused)
	}
	return exitStatus(exitFailed)
}

func takeBackup(c *cli.Context) (*upgrade.Backup, error) {
	log, err := openLog(c)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	client, err := openRecovery(c, log)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	options := upgrade.BackupOptions{Keep: c.Int("keep")}
	if !c.Bool("quiet") {
		progress := report.NewProgress(c.App.ErrWriter, false)
		defer progress.Pause()
		options.Events = progress.Show
	}
	return client.Backup(c.Context, options)
}
