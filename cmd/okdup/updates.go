package main

import (
	"net/url"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/cincinnati"
	"github.com/okdup/okdup/internal/feature/report"
)

func updatesCommand() *cli.Command {
	const graph = "OKD 4"
	return &cli.Command{
		Name:      "updates",
		Usage:     "list what the cluster can move to, or find a way through an OKD 4 update graph",
		UsageText: "okdup updates -i hosts\nokdup updates --graph FILE|URL --from VERSION [--to VERSION]",
		Flags: connectionFlags(outputFlag("text", "json"),
			&cli.StringFlag{Name: "limit", Aliases: []string{"l"}, Usage: "ask yum only on the nodes that match `PATTERN`"},
			&cli.StringFlag{Name: "graph", Usage: "read the Cincinnati graph in `FILE`, or at a URL", Category: graph, TakesFile: true},
			&cli.StringFlag{Name: "from", Usage: "list the updates of `VERSION`", Category: graph},
			&cli.StringFlag{Name: "to", Usage: "find the shortest recommended path to `VERSION`", Category: graph},
			&cli.StringFlag{Name: "channel", Usage: "ask the URL for the channel `NAME`", Category: graph},
			&cli.StringFlag{Name: "arch", Usage: "ask the URL for the architecture `NAME`", Category: graph},
		),
		Action: updates,
	}
}

func updates(c *cli.Context) error {
	if slices.ContainsFunc([]string{"graph", "from", "to", "channel", "arch"}, c.IsSet) {
		return graphUpdates(c)
	}
	client, err := openRecovery(c, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	found, err := client.Updates(c.Context)
	if err != nil {
		return err
	}
	if err = show(c, found, report.Style.Updates); err == nil && found.Findings.Err() != nil {
		return exitStatus(exitFailed)
	}
	return err
}

func graphUpdates(c *cli.Context) error {
	query := url.Values{}
	for _, name := range []string{"channel", "arch"} {
		if c.IsSet(name) {
			query.Set(name, c.String(name))
		}
	}
	switch {
	case c.String("graph") == "" || c.String("from") == "":
		return usagef("an update graph takes both --graph FILE|URL and --from VERSION")
	case c.IsSet("inventory") || c.IsSet("lab"):
		return usagef("--graph is about OKD 4, and reads no inventory or lab")
	case len(query) > 0 && !cincinnati.IsURL(c.String("graph")):
		return usagef("--channel and --arch are for a URL; a file holds one graph")
	}
	graph, err := cincinnati.Load(c.Context, c.String("graph"), query)
	if err != nil {
		return err
	}
	answer, err := graph.Updates(c.String("from"))
	if c.IsSet("to") {
		answer, err = graph.Path(c.String("from"), c.String("to"))
	}
	if err != nil {
		return err
	}
	if err = show(c, answer, report.Style.Graph); err == nil && answer.Findings.Err() != nil {
		return exitStatus(exitFailed)
	}
	return err
}

// show prints a result in the format that was asked for.
func show[T any](c *cli.Context, result T, text func(report.Style, T) string) error {
	if wantsJSON(c) {
		return report.JSON(c.App.Writer, result)
	}
	return report.Say(c.App.Writer, text(report.StyleOf(c.App.Writer), result))
}
