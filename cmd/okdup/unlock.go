package main

import (
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
)

func unlockCommand() *cli.Command {
	return &cli.Command{
		Name:      "unlock",
		Usage:     "take the cluster's lock from the run that holds it, which then stops",
		UsageText: "okdup unlock -i hosts",
		Flags:     connectionFlags(outputFlag("text", "json")),
		Action:    unlock,
	}
}

func unlock(c *cli.Context) error {
	client, err := openRecovery(c, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	holders, err := client.Unlock(c.Context)
	if wantsJSON(c) && err == nil {
		return report.JSON(c.App.Writer, struct {
			APIVersion string   `json:"apiVersion"`
			Kind       string   `json:"kind"`
			Holders    []string `json:"holders"`
		}{diag.APIVersion, "Unlock", holders})
	}
	cluster := "cluster"
	if c.IsSet("lab") {
		cluster += " (lab)"
	}
	for _, holder := range holders {
		report.Sayf(forPeople(c), "Took the lock of the %s from %s.\nIf that run is alive, it stops before its next change.\n", cluster, report.Harmless(holder))
	}
	if len(holders) == 0 && err == nil {
		report.Sayf(c.App.Writer, "The %s was not locked.\n", cluster)
	}
	return err
}
