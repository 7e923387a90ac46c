package main

import (
	"encoding/json"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/internal/suggest"
	"github.com/okdup/okdup/inventory"
)

func inventoryCommand() *cli.Command {
	return &cli.Command{
		Name:      "inventory",
		Usage:     "print the inventory as ansible-inventory does",
		UsageText: "okdup inventory -i hosts --list\nokdup inventory -i hosts --host NAME",
		Flags: []cli.Flag{
			inventoryFlag(), extraVarsFlag(), outputFlag("text", "json"),
			&cli.BoolFlag{Name: "list", Usage: "print every group and host", DisableDefaultText: true},
			&cli.StringFlag{Name: "host", Usage: "print the variables of the host `NAME`"},
		},
		Action: showInventory,
	}
}

func showInventory(c *cli.Context) error {
	if c.Bool("list") == c.IsSet("host") {
		return usagef("give either --list or --host NAME")
	}
	options := inventoryOptions(c)
	options.ForListing = c.Bool("list")
	inv, err := inventory.Load(options)
	if err != nil {
		return err
	}
	if c.Bool("list") {
		return inv.ListJSON(c.App.Writer)
	}
	return showHost(c, inv, c.String("host"))
}

func showHost(c *cli.Context, inv *inventory.Inventory, name string) error {
	if inv.Host(name) == nil {
		var names []string
		for _, host := range inv.Hosts("all") {
			names = append(names, host.Name)
		}
		return unknownName("host", name, names)
	}
	return report.JSON(c.App.Writer, json.RawMessage(inv.Host(name).VariablesJSON()))
}

func unknownName(kind, name string, known []string) error {
	if meant := suggest.Closest(name, known); meant != "" {
		return usagef("the inventory has no %s %q; did you mean %q?", kind, name, meant)
	}
	if len(known) == 0 {
		return usagef("the inventory has no %s at all", kind)
	}
	return usagef("the inventory has no %s %q; it has %s", kind, name, report.Names(known))
}
