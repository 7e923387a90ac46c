package remote

import (
	"errors"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Command is a program and its arguments. No shell interprets them.
type Command struct {
	Args []string
	// Stdin is never logged, which makes it the place for secrets. If the
	// connection drops, the command sees it end early, and has to check for that.
	Stdin []byte
	// ReadOnly promises that the command changes nothing. It may then run
	// before AllowWrites, and is repeated if the connection drops.
	ReadOnly bool
	// SecretOutput keeps standard output out of the log.
	SecretOutput bool
	// Label stands in the log and in errors for the text of a script, or for
	// the whole of any other command.
	Label string
}

// Result is what a command printed, unredacted.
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
	case len(c.Args) > 4 && c.Args[0] == "bash" && c.Args[1] == "-c":
		return c.Label + " " + shellescape.QuoteCommand(c.Args[4:])
	default:
		return c.Label
	}
}

func (c Command) validate() error {
	switch {
	case len(c.Args) == 0 || c.Args[0] == "":
		return errors.New("no program is named")
	case strings.HasPrefix(c.Args[0], "-") || strings.Contains(c.Args[0], "="):
		return errors.New("the first argument must be a program; use env to set a variable")
	case slices.ContainsFunc(c.Args, func(arg string) bool { return strings.Contains(arg, "\x00") }):
		return errors.New("an argument holds a NUL byte; pass binary data on standard input")
	}
	return nil
}
