package remote

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Command is a program and its arguments. No shell interprets them. It must leave no process behind that
// holds its output, which the next command shares.
type Command struct {
	Args []string
	// Stdin is never logged, which makes it the place for secrets. The command
	// does not start before all of it has reached the host.
	Stdin []byte
	// ReadOnly promises that the command changes nothing. It may then run
	// before AllowWrites, and is repeated if the connection drops.
	ReadOnly bool
	// SecretOutput keeps standard output out of the log.
	SecretOutput bool
	// Label stands in the log and in errors for the text of a script, or for
	// the whole of any other command.
	Label string
	// Unlisted has the label stand for a script's arguments too.
	Unlisted bool
}

// Result is what a command printed, unredacted. Stderr has no NUL bytes, and no line ends at its end.
type Result struct{ Stdout, Stderr []byte }

// Script runs a constant bash script. Values go in args, which it sees as $1,
// $2 and so on; they are never pasted into text.
func Script(name, text string, args ...string) Command {
	return Command{Args: append([]string{"bash", "-c", text, name}, args...), Label: name}
}

// String shows the command as the log does, but unredacted.
func (c Command) String() string {
	switch {
	case c.Label == "":
		return shellescape.QuoteCommand(c.Args)
	case !c.Unlisted && len(c.Args) > 4 && c.Args[0] == "bash" && c.Args[1] == "-c":
		return c.Label + " " + shellescape.QuoteCommand(c.Args[4:])
	default:
		return c.Label
	}
}

// nameOf is what the log and errors call a batch.
func nameOf(commands []Command) string {
	if len(commands) == 1 {
		return commands[0].String()
	}
	return fmt.Sprintf("a batch of %d commands", len(commands))
}

func allReadOnly(commands []Command) bool {
	return !slices.ContainsFunc(commands, func(c Command) bool { return !c.ReadOnly })
}

func (c Command) size() int {
	size := len(c.Stdin)
	for _, arg := range c.Args {
		size += len(arg)
	}
	return size
}

// longestArgument is Linux's limit.
const longestArgument = 128<<10 - 1

func (c Command) validate() error {
	switch {
	case len(c.Args) == 0 || c.Args[0] == "":
		return errors.New("no program is named")
	case strings.HasPrefix(c.Args[0], "-") || strings.Contains(c.Args[0], "="):
		return errors.New("the first argument must be a program; use env to set a variable")
	case slices.ContainsFunc(c.Args, func(arg string) bool { return strings.Contains(arg, "\x00") }):
		return errors.New("an argument holds a NUL byte; pass binary data on standard input")
	case slices.ContainsFunc(c.Args, func(arg string) bool { return len(arg) > longestArgument }):
		return fmt.Errorf("an argument has more than the %d bytes that a host takes; pass the data on standard input", longestArgument)
	}
	return nil
}
