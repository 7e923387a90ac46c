package main

import (
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/lab/fault"
)

// embedded holds the completion scripts and the manual's templates.
//
//go:embed embedded
var embedded embed.FS

func completionCommand() *cli.Command {
	shell := func(name, install string) *cli.Command {
		return &cli.Command{
			Name: name, Usage: "print the completion script for " + name, UsageText: install,
			Action: func(c *cli.Context) error {
				script, err := embedded.ReadFile("embedded/completion." + name)
				if err == nil {
					_, err = c.App.Writer.Write(script)
				}
				return err
			},
		}
	}
	return &cli.Command{
		Name:  "completion",
		Usage: "print a script that completes commands and flags in a shell",
		Subcommands: []*cli.Command{
			shell("bash", `eval "$(okdup completion bash)"   # in ~/.bashrc`),
			shell("zsh", `eval "$(okdup completion zsh)"   # in ~/.zshrc, after compinit`),
		},
	}
}

// completeCommand answers the scripts. The first line is "files" or "words". Each further one is a
// word, a tab and its meaning. It reads no inventory, so a tab never runs a vault's password script.
func completeCommand() *cli.Command {
	return &cli.Command{
		Name: "__complete", Hidden: true, ArgsUsage: "WORD...",
		Action: func(c *cli.Context) error {
			offers, files := complete(c.App, c.Args().Slice())
			text := "words\n"
			if files {
				text = "files\n"
			}
			for _, o := range offers {
				text += fmt.Sprintf("%s\t%s\n", o.word, o.meaning)
			}
			_, err := io.WriteString(c.App.Writer, text)
			return err
		},
	}
}

type offer struct{ word, meaning string }

// complete finds what the last of words, which follow "okdup", may become.
func complete(app *cli.App, words []string) (offers []offer, files bool) {
	before, typed := splitAtCursor(words)
	if len(before) > 0 && before[0] == "help" {
		before = before[1:]
	}
	command := &cli.Command{Subcommands: app.Commands, Flags: app.Flags}
	for len(command.Subcommands) > 0 && len(before) > 0 {
		if command = command.Command(before[0]); command == nil {
			return nil, false
		}
		before = before[1:]
	}
	switch flag := flagAwaitingValue(command.Flags, before); {
	case flag != nil:
		offers, files = valuesOf(flag), takesFile(flag)
	case len(command.Subcommands) > 0 && !strings.HasPrefix(typed, "-"):
		for _, sub := range command.VisibleCommands() {
			offers = append(offers, offer{sub.Name, sub.Usage})
		}
	case command.ArgsUsage != "" && !strings.HasPrefix(typed, "-"):
		files = true
	default:
		for _, flag := range append(documentedFlags(command), cli.HelpFlag.(cli.DocGenerationFlag)) {
			offers = append(offers, offer{"--" + flag.Names()[0], strings.ReplaceAll(flag.GetUsage(), "`", "")})
		}
	}
	return slices.DeleteFunc(offers, func(o offer) bool { return !strings.HasPrefix(o.word, typed) }), files
}

// splitAtCursor makes two words of --flag=value, which is one word for zsh and three for bash.
func splitAtCursor(words []string) (before []string, typed string) {
	if len(words) == 0 {
		return nil, ""
	}
	before, typed = words[:len(words)-1], words[len(words)-1]
	switch name, value, joined := strings.Cut(typed, "="); {
	case typed == "=":
		return before, ""
	case joined && strings.HasPrefix(name, "--"):
		return append(slices.Clone(before), name), value
	case len(before) > 0 && before[len(before)-1] == "=":
		return before[:len(before)-1], typed
	}
	return before, typed
}

// flagAwaitingValue is the flag that ends words, if the next word is its value.
func flagAwaitingValue(flags []cli.Flag, words []string) cli.Flag {
	var awaiting cli.Flag
	for _, word := range words {
		var line commandLine
		if awaiting != nil || !isFlag(word) {
			awaiting = nil
		} else if left, err := line.takeFlag(flags, word, []string{""}); err == nil && len(left) == 0 {
			awaiting = findFlag(flags, line.flags[len(line.flags)-1].name)
		}
	}
	return awaiting
}

func takesFile(flag cli.Flag) bool {
	switch flag := flag.(type) {
	case *cli.StringFlag:
		return flag.TakesFile
	case *cli.StringSliceFlag:
		return flag.TakesFile
	}
	return false
}

func valuesOf(flag cli.Flag) (offers []offer) {
	if flag.Names()[0] == "fault" {
		for _, f := range fault.All() {
			offers = append(offers, offer{word: f.Name})
		}
		return offers
	}
	if flag, ok := flag.(*choiceFlag); ok {
		for _, choice := range flag.choices {
			offers = append(offers, offer{word: choice})
		}
	}
	return offers
}
