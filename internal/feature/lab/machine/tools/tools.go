// Package tools holds the everyday commands of an EL7 host. Each takes a subset of the options of
// EL7's version, and refuses the rest.
package tools

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
	"github.com/okdup/okdup/internal/feature/lab/machine/vfs"
)

// Tool is one command.
type Tool struct {
	// Path and Package say where a host gets it from.
	Path, Package string

	// options is a getopt spec, or ownSyntax.
	options string
	minArgs int
	// trouble is the status for a usage error or a file that cannot be read; 0 means 1.
	trouble int
	run     func(*call)
}

// ownSyntax is for the commands whose arguments getopt cannot read.
const ownSyntax = "-"

// All lists every command.
func All() []Tool {
	return slices.Concat(fileTools, copyTools, attributeTools, listingTools, textTools, searchTools, archiveTools,
		launchers, processTools, systemTools, networkTools)
}

func coreutil(name, options string, minArgs int, run func(*call)) Tool {
	return Tool{Path: "/usr/bin/" + name, Package: "coreutils", options: options, minArgs: minArgs, run: run}
}

// call is one run of a command.
type call struct {
	*getopt.Options
	p       *proc.Process
	fs      *vfs.FS
	status  int
	trouble int
}

// Program is the command's code.
func (t Tool) Program() proc.Program {
	return proc.Abrupt(func(p *proc.Process) int {
		c := &call{Options: &getopt.Options{Args: p.Args[1:]}, p: p, fs: p.FS, trouble: max(t.trouble, 1)}
		var err error
		if t.options != ownSyntax {
			c.Options, err = getopt.Parse(p.Args[1:], t.options)
		}
		switch {
		case err != nil:
			c.fail("%v", err)
		case len(c.Args) < t.minArgs:
			c.fail("missing operand")
		default:
			t.run(c)
		}
		return c.status
	})
}

func (c *call) fail(format string, args ...any) { c.status = c.p.Fail(c.trouble, format, args...) }

// ok reports err, if there is one, as "what: reason".
func (c *call) ok(err error, what string, args ...any) bool {
	if err != nil {
		c.fail("%s: %s", fmt.Sprintf(what, args...), vfs.Reason(err))
	}
	return err == nil
}

func (c *call) printf(format string, args ...any) {
	_, err := fmt.Fprintf(c.p.Stdout, format, args...)
	c.ok(err, "write error")
}

func (c *call) println(line string) { c.printf("%s\n", line) }

// read returns a file's content, or standard input's for "-".
func (c *call) read(name string) ([]byte, error) {
	if name == "-" || name == "/dev/stdin" {
		return io.ReadAll(c.p.Stdin)
	}
	return c.fs.ReadFile(name)
}

func orStdin(names []string) []string {
	if len(names) == 0 {
		return []string{"-"}
	}
	return names
}

// inputs visits the content of each file that can be read.
func (c *call) inputs(names []string, visit func(name, content string)) {
	for _, name := range orStdin(names) {
		if content, err := c.read(name); c.ok(err, "%s", name) {
			visit(name, string(content))
		}
	}
}

// lines splits text into lines without their ends.
func lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
