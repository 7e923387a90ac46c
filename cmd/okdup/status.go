package main

import (
	"encoding/json"
	"math/rand/v2"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:      "status",
		Usage:     "show the cluster's version and health, its node groups and its certificates",
		UsageText: "okdup status -i hosts [--watch]",
		Flags: connectionFlags(outputFlag("text", "json"), skipCheckFlag(),
			&cli.BoolFlag{Name: "watch", Aliases: []string{"w"}, Usage: "look again and again, until interrupted", DisableDefaultText: true},
			durationFlag("interval", "with --watch, rest for `TIME` and up to a quarter more", 2*time.Minute),
			&cli.BoolFlag{Name: "detailed-exitcode", Usage: "exit with 2 if the cluster is healthy and a change is unfinished", DisableDefaultText: true},
		),
		Action: status,
	}
}

func status(c *cli.Context) error {
	if c.IsSet("interval") && !c.Bool("watch") {
		return usagef("--interval needs --watch")
	}
	client, err := openRecovery(c, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	latest, err := client.Status(c.Context)
	if err != nil {
		return err
	}
	if c.Bool("watch") {
		latest, err = watch(c, client, latest)
	} else {
		err = show(c, latest, report.Style.Status)
	}
	switch {
	case err != nil:
		return err
	case !latest.Healthy:
		return exitStatus(exitFailed)
	case latest.Unfinished:
		return pendingChanges(c)
	}
	return nil
}

// watch returns the last status that it showed.
func watch(c *cli.Context, client *upgrade.Client, latest *upgrade.Status) (*upgrade.Status, error) {
	out := c.App.Writer
	for {
		var err error
		if wantsJSON(c) {
			err = json.NewEncoder(out).Encode(latest)
		} else {
			err = report.Say(out, report.StyleOf(out).Status(latest)+"\n")
		}
		if err != nil {
			return nil, err
		}
		select {
		case <-time.After(jittered(c.Duration("interval"))):
		case <-c.Done():
			return latest, nil
		}
		next, err := client.Status(c.Context)
		if c.Err() != nil {
			return latest, nil //nolint:nilerr // An interrupt is how a watch ends.
		} else if err != nil {
			return nil, err
		}
		latest = next
	}
}

// jittered keeps watchers that began together from reaching the cluster together.
func jittered(interval time.Duration) time.Duration {
	return max(interval, interval+rand.N(interval/4+1))
}
