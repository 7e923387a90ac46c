package main

import (
	"os"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"
)

// openLog makes a new private file for one run's full log.
func openLog(c *cli.Context) (*os.File, error) {
	dir, rehearsed := rehearsal(c.Context)
	if !rehearsed {
		dir = filepath.Join(stateDir, "logs")
	}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		var log *os.File
		if log, err = os.CreateTemp(dir, c.Command.Name+"-"+time.Now().UTC().Format("20060102T150405Z")+"-*.log"); err == nil {
			return log, nil
		}
	}
	return nil, usagef("the log cannot be started: %v; run okdup in a folder that it can write to", err)
}
