package main

import (
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/explain"
	"github.com/okdup/okdup/internal/feature/report"
)

func explainCommand() *cli.Command {
	return &cli.Command{
		Name:      "explain",
		Usage:     "describe the fields of okdup's JSON documents, or print their JSON Schemas",
		UsageText: "okdup explain\nokdup explain plan.findings\nokdup explain plan -o json",
		ArgsUsage: "[DOCUMENT[.FIELD]...]",
		Flags: []cli.Flag{
			outputFlag("text", "json"),
			&cli.BoolFlag{Name: "recursive", Usage: "name the fields at every depth, without their descriptions", DisableDefaultText: true},
		},
		Action: explainField,
	}
}

func explainField(c *cli.Context) error {
	switch {
	case c.NArg() > 1:
		return usagef("name one field, with dots: %s", strings.Join(c.Args().Slice(), "."))
	case c.NArg() == 0 && wantsJSON(c):
		return usagef("name a document: %s", strings.Join(explain.Documents(), ", "))
	case c.NArg() == 0:
		text, err := explain.Overview()
		if err == nil {
			_, err = io.WriteString(c.App.Writer, text)
		}
		return err
	}
	schema, err := explain.Lookup(c.Args().First())
	if err != nil {
		return usageError(err.Error())
	}
	if wantsJSON(c) {
		return report.JSON(c.App.Writer, schema)
	}
	_, err = io.WriteString(c.App.Writer, schema.Text(c.Bool("recursive")))
	return err
}
