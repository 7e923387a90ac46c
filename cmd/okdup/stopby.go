package main

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/upgrade"
)

// parseStopBy reads a time of day, a date and time, or a length of time.
func parseStopBy(text string, now time.Time) (time.Time, error) {
	// A time of day that has only just passed would open a window of a whole day.
	const longestByClock = 18 * time.Hour
	var end time.Time
	if length, err := time.ParseDuration(text); err == nil {
		end = now.Add(length)
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			end = at
		}
	}
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if clock, err := time.Parse(layout, text); err == nil {
			if end = time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location()); !end.After(now) {
				end = end.AddDate(0, 0, 1)
			}
			if end.Sub(now) > longestByClock {
				return end, usagef("--stop-by %s is %s away; if you mean that, give the date too: %s", text, end.Sub(now).Round(time.Minute), end.Format("2006-01-02T15:04"))
			}
		}
	}
	switch {
	case end.IsZero():
		return end, usagef("--stop-by %q is no time; write it as 05:30, 2026-03-01T05:30:00Z or 90m", text)
	case !end.After(now):
		return end, usagef("--stop-by %s has passed; it is %s now", text, now.Format(time.RFC3339))
	}
	return end, nil
}

func stopByFlag() cli.Flag {
	return &cli.StringFlag{Name: "stop-by", Usage: "start no host that would not be done by `TIME`: 05:30, 2026-03-01T05:30:00Z, or 90m from now"}
}

func hostTimeFlag() cli.Flag {
	return durationFlag("host-time", "with --stop-by, expect a host to take `TIME` until one has been timed", upgrade.DefaultHostTime)
}

// stopBy says when the window ends. It is zero without --stop-by.
func stopBy(c *cli.Context) (time.Time, error) {
	if !c.IsSet("stop-by") {
		return time.Time{}, nil
	}
	end, err := parseStopBy(c.String("stop-by"), time.Now())
	if err == nil {
		fmt.Fprintf(c.App.ErrWriter, "The window ends at %s, in %s.\n", end.Format(time.RFC3339), time.Until(end).Round(time.Second))
	}
	return end, err
}
