package main

import (
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
)

func TestHelpFitsATerminalAndItsExamplesParse(t *testing.T) {
	app, seen := &cli.App{Commands: addVaultFlags(commands())}, 0
	var visit func(path string, command *cli.Command)
	visit = func(path string, command *cli.Command) {
		page := printed(t, append(strings.Fields(path)[1:], "--help")...)
		for line := range strings.Lines(page) {
			if len(line) > report.NarrowWidth {
				t.Errorf("%s --help has a line of %d columns: %s", path, len(line)-1, line)
			}
		}
		for _, next := range command.VisibleCommands() {
			visit(path+" "+next.Name, next)
		}
		if command.Action == nil {
			return
		}
		seen++
		_, example, _ := strings.Cut(examples[path], "okdup ")
		words := strings.Fields(example[:strings.IndexAny(example+"|", ">|)")])
		if line, err := parseCommandLine(app, words); err != nil || line.command() != path || !strings.Contains(page, examples[path]) {
			t.Errorf("the example of %s is %q: %v", path, examples[path], err)
		}
	}
	visit("okdup", &cli.Command{Subcommands: app.Commands})
	if seen != len(examples) {
		t.Errorf("there are %d commands, and %d examples", seen, len(examples))
	}
}
