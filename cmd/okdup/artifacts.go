package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

// listArtifacts is "plan --artifacts". Standard output gets the list alone, for scripts.
func listArtifacts(c *cli.Context, client *upgrade.Client) (err error) {
	if c.String("output") == "markdown" || c.IsSet("out") {
		return usagef("--artifacts saves no plan, and prints as text or json")
	}
	var list *upgrade.Artifacts
	if c.Bool("offline") {
		list = client.ArtifactsOffline()
	} else if list, err = client.Artifacts(c.Context); err != nil {
		return err
	}
	if list.Findings.Err() != nil {
		return list.Findings
	}
	if wantsJSON(c) {
		return report.JSON(c.App.Writer, list)
	}
	var text strings.Builder
	for _, artifact := range list.Artifacts {
		fmt.Fprintf(&text, "%-5s  %-8s  %s\n", artifact.Type, artifact.For, report.Harmless(artifact.Name))
	}
	if _, err := fmt.Fprint(c.App.Writer, text.String()); err != nil {
		return err
	}
	return report.Findings(c.App.ErrWriter, list.Findings)
}
