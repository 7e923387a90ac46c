package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
)

// releaseVersion is set by packaging/release, through the linker.
var releaseVersion string

func versionCommand() *cli.Command {
	return &cli.Command{
		Name:   "version",
		Usage:  "print okdup's version, and what it was built with and for",
		Flags:  []cli.Flag{outputFlag("text", "json")},
		Action: showVersion,
	}
}

func showVersion(c *cli.Context) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	if wantsJSON(c) {
		return report.JSON(c.App.Writer, struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			Version    string `json:"version"`
			Go         string `json:"go"`
			Platform   string `json:"platform"`
		}{diag.APIVersion, "Version", version(), runtime.Version(), platform})
	}
	_, err := fmt.Fprintf(c.App.Writer, "okdup %s (%s, %s)\n", version(), runtime.Version(), platform)
	return err
}

func showVersionOrHelp(c *cli.Context) error {
	if c.Bool("version") {
		_, err := fmt.Fprintln(c.App.Writer, "okdup", version())
		return err
	}
	return showHelp(c.App, nil)
}

// version is the release's, or else the module's as the Go tool recorded it, which names the commit.
func version() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
