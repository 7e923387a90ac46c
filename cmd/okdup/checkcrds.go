package main

import (
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/okd4/compat"
	"github.com/okdup/okdup/internal/feature/report"
)

func checkCRDsCommand() *cli.Command {
	return &cli.Command{
		Name:      "crds",
		Usage:     "find the changes between two releases of CRDs that break objects or clients",
		UsageText: "okdup check crds OLD NEW\n\nEach is a file or a folder, and one may be - for standard input.",
		ArgsUsage: "OLD NEW",
		Flags:     []cli.Flag{outputFlag("text", "json"), skipCheckFlag()},
		Action:    checkCRDs,
	}
}

func checkCRDs(c *cli.Context) error {
	old, next := c.Args().Get(0), c.Args().Get(1)
	if c.NArg() != 2 {
		return usagef("name two files or folders: the old CRDs, and the new")
	} else if old == "-" && next == "-" {
		return usagef("only one of the two can be standard input")
	}
	count, findings := compat.CheckCRDs(old, next, c.App.Reader)
	findings = waived(c, findings)
	var err error
	if wantsJSON(c) {
		err = report.FindingsJSON(c.App.Writer, findings)
	} else {
		_, err = io.WriteString(c.App.Writer, crdsText(report.StyleOf(c.App.Writer), count, findings))
	}
	if err != nil {
		return err
	}
	return checkStatus(findings)
}

func crdsText(style report.Style, count int, findings diag.Findings) string {
	text := style.Findings(findings)
	if findings.Count(diag.Error)+findings.Count(diag.Warning) > 0 {
		return text
	} else if text != "" {
		text += "\n"
	}
	return text + fmt.Sprintf("No breaking change in %s.\n", report.Plural(count, "CRD"))
}
