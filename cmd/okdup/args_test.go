package main

import (
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func TestCommandLine(t *testing.T) {
	flags := []cli.Flag{
		inventoryFlag(), extraVarsFlag(),
		&cli.BoolFlag{Name: "become", Aliases: []string{"b"}},
		&cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}},
	}
	app := &cli.App{Commands: []*cli.Command{
		{Name: "apply", ArgsUsage: "[PLAN]", Flags: flags},
		{Name: "lab", Subcommands: []*cli.Command{{Name: "up", Flags: flags}, {Name: "down"}}},
	}}
	for given, want := range map[string]string{
		"apply p.json -i hosts":                "apply --inventory=hosts -- p.json",
		"apply -ihosts p.json":                 "apply --inventory=hosts -- p.json",
		"apply -i=hosts":                       "apply --inventory=hosts",
		"apply --inventory-file hosts":         "apply --inventory=hosts",
		"apply -ea=1,2 --extra-vars b=3 -e -b": "apply --extra-vars=a=1,2 --extra-vars=b=3 --extra-vars=-b",
		"apply -bvvi hosts":                    "apply --become --verbose --verbose --inventory=hosts",
		"apply -- -b":                          "apply -- -b",
		"apply p.json -h":                      "apply --help -- p.json",
		"help lab up":                          "lab up --help",
		"lab up -b -i hosts":                   "lab up --become --inventory=hosts",

		"aply":              `unknown command "aply"; did you mean "apply"?`,
		"lab dwon":          `unknown command "dwon"; did you mean "down"?`,
		"lab":               "'okdup lab' needs a command: up, down",
		"lab -i hosts up":   "unknown flag -i; flags follow the command, as in 'okdup lab up [flags]'",
		"lab up hosts":      `unexpected argument "hosts"; did you mean '-i hosts'?`,
		"apply -i":          "-i needs a value",
		"apply -bi":         "-i needs a value",
		"apply -becom":      "apply --become --extra-vars=com",
		"apply -bx":         "unknown flag -bx",
		"apply -i a -i b":   "apply --inventory=a --inventory=b",
		"apply --inventroy": "unknown flag --inventroy; did you mean --inventory?",
		"apply --extra a=1": "unknown flag --extra; did you mean --extra-vars?",
		"apply --pass=word": "unknown flag --pass",
	} {
		line, err := parseCommandLine(app, strings.Fields(given))
		got := strings.Join(line.args(), " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("okdup %s\n got: %s\nwant: %s", given, got, want)
		}
	}
}
