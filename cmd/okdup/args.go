package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/suggest"
)

// commandLine is a command line taken apart. Operators type flags as Ansible takes them: anywhere,
// joined (-ihosts, -bK), under several names. The library takes them only apart and ahead of arguments.
type commandLine struct {
	path      []string
	flags     []givenFlag
	arguments []string
	// hasVerbose is true if the command takes -v.
	hasVerbose bool
}

type givenFlag struct {
	name, value string
	hasValue    bool
}

func (l commandLine) command() string { return strings.Join(append([]string{"okdup"}, l.path...), " ") }

// value is the last value given to a flag.
func (l commandLine) value(name string) string {
	for _, f := range slices.Backward(l.flags) {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

// args spells the line as the library wants it.
func (l commandLine) args() []string {
	args := slices.Clone(l.path)
	for _, f := range l.flags {
		if f.hasValue {
			args = append(args, "--"+f.name+"="+f.value)
		} else {
			args = append(args, "--"+f.name)
		}
	}
	if len(l.arguments) > 0 {
		args = append(append(args, "--"), l.arguments...)
	}
	return args
}

// parseCommandLine finds the command and sorts the rest into flags and arguments. A command takes
// arguments only if its ArgsUsage names them.
func parseCommandLine(app *cli.App, args []string) (commandLine, error) {
	var line commandLine
	if len(args) > 0 && args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
	}
	command := &cli.Command{Subcommands: app.Commands, Flags: app.Flags}
	for len(command.Subcommands) > 0 && len(args) > 0 && !isFlag(args[0]) {
		next := command.Command(args[0])
		if next == nil {
			return line, unknownCommand(args[0], command)
		}
		command, line.path, args = next, append(line.path, next.Name), args[1:]
	}
	flags := append(slices.Clone(command.Flags), cli.HelpFlag)
	line.hasVerbose = findFlag(flags, "verbose") != nil
	for len(args) > 0 {
		var err error
		switch {
		case args[0] == "--":
			line.arguments, args = append(line.arguments, args[1:]...), nil
		case isFlag(args[0]):
			args, err = line.takeFlag(flags, args[0], args[1:])
		default:
			line.arguments, args = append(line.arguments, args[0]), args[1:]
		}
		if err != nil && len(command.Subcommands) > 0 {
			return line, usagef("%v; flags follow the command, as in '%s %s [flags]'", err, line.command(), command.Subcommands[0].Name)
		} else if err != nil {
			return line, err
		}
	}
	return line, line.check(command)
}

func (l commandLine) check(command *cli.Command) error {
	count := map[string]int{}
	for _, f := range l.flags {
		count[f.name]++
	}
	switch {
	case count["help"] > 0:
		return nil
	case count["limit"] > 1:
		return usagef("--limit is given %d times; give it once, with commas between the hosts", count["limit"])
	case count["limit"] == 1 && strings.TrimSpace(l.value("limit")) == "":
		return usagef("--limit is empty; name a host or a group, or leave it out to mean every host")
	case len(l.arguments) > 0 && command.ArgsUsage == "":
		hint := ""
		if findFlag(command.Flags, "inventory") != nil && count["inventory"] == 0 {
			hint = "; did you mean '-i " + l.arguments[0] + "'?"
		}
		return usagef("unexpected argument %q%s", l.arguments[0], hint)
	case len(l.path) > 0 && len(command.Subcommands) > 0 && command.Action == nil:
		return usagef("'%s' needs a command: %s", l.command(), strings.Join(commandNames(command), ", "))
	}
	return nil
}

// takeFlag reads the flags in word, and a value from rest if the last one needs it. It returns what is left.
func (l *commandLine) takeFlag(flags []cli.Flag, word string, rest []string) ([]string, error) {
	long := strings.HasPrefix(word, "--")
	name, value, hasValue := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
	flag := findFlag(flags, name)
	if flag == nil && !long {
		if flag = findFlag(flags, word[1:2]); flag != nil && !takesValue(flag) {
			l.flags = append(l.flags, givenFlag{name: flag.Names()[0]})
			if rest, err := l.takeFlag(flags, "-"+word[2:], rest); err == nil || findFlag(flags, word[2:3]) != nil {
				return rest, err
			}
			flag = nil
		}
		value, hasValue = word[2:], true
	}
	if flag == nil {
		return nil, unknownFlag(word, name, flags)
	}
	if takesValue(flag) && !hasValue {
		if len(rest) == 0 {
			return nil, usagef("%s needs a value", word)
		}
		value, hasValue, rest = rest[0], true, rest[1:]
	}
	l.flags = append(l.flags, givenFlag{name: flag.Names()[0], value: value, hasValue: hasValue})
	return rest, nil
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

func findFlag(flags []cli.Flag, name string) cli.Flag {
	for _, flag := range flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func takesValue(flag cli.Flag) bool {
	documented, ok := flag.(cli.DocGenerationFlag)
	return ok && documented.TakesValue()
}

func commandNames(parent *cli.Command) []string {
	var names []string
	for _, command := range parent.Subcommands {
		if !command.Hidden {
			names = append(names, command.Name)
		}
	}
	return names
}

func unknownCommand(word string, parent *cli.Command) error {
	if meant := suggest.Closest(word, commandNames(parent)); meant != "" {
		return usagef("unknown command %q; did you mean %q?", word, meant)
	}
	return usagef("unknown command %q; the commands are %s", word, strings.Join(commandNames(parent), ", "))
}

// unknownFlag leaves out any value joined to the flag: it may be a password.
func unknownFlag(word, name string, flags []cli.Flag) error {
	word, _, _ = strings.Cut(word, "=")
	var names []string
	for _, flag := range flags {
		names = append(names, slices.DeleteFunc(flag.Names(), func(n string) bool { return len(n) == 1 })...)
	}
	meant := suggest.Closest(name, names)
	if i := slices.IndexFunc(names, func(n string) bool { return strings.HasPrefix(n, name) }); meant == "" && len(name) > 2 && i >= 0 {
		meant = names[i]
	}
	if meant != "" {
		return usagef("unknown flag %s; did you mean --%s?", word, meant)
	}
	return usagef("unknown flag %s", word)
}
