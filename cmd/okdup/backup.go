package main

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/report"
	"github.com/okdup/okdup/upgrade"
)

func backupCommand() *cli.Command {
	return &cli.Command{
		Name:      "backup",
		Usage:     "save etcd and every host's configuration on this machine, and read them through",
		UsageText: "okdup backup -i hosts [--backup-dir DIR]\nokdup backup --check DIR",
		Flags: clusterFlags(outputFlag("text", "json"), backupDirFlag(),
			&cli.StringFlag{Name: "check", Usage: "read the backup in `DIR` again, and connect to nothing", TakesFile: true}),
		Action: backUp,
	}
}

func backUp(c *cli.Context) error {
	get := takeBackup
	if c.IsSet("check") {
		get = func(c *cli.Context) (*upgrade.Backup, error) { return upgrade.CheckBackup(c.String("check")) }
	}
	backup, err := get(c)
	if err != nil {
		return err
	}
	if out := c.App.Writer; wantsJSON(c) {
		err = report.JSON(out, backup)
	} else {
		_, err = io.WriteString(out, report.StyleOf(out).Backup(backup))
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
	client, err := openCluster(c, recoveryRequest(c), log)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	progress := report.NewProgress(c.App.ErrWriter, false)
	defer progress.Pause()
	return client.Backup(c.Context, progress.Show)
}
