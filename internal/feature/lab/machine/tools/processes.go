package tools

import (
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/machine/getopt"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

const matchOptions = "f|full x|exact U|u|uid|euid= "

var processTools = []Tool{
	coreutil("sleep", "", 1, sleep),
	{Path: "/usr/bin/pgrep", Package: "procps-ng", options: matchOptions, minArgs: 1, trouble: 2, run: pgrep},
	{Path: "/usr/bin/pkill", Package: "procps-ng", options: ownSyntax, minArgs: 1, trouble: 2, run: pkill},
	{Path: "/usr/bin/ps", Package: "procps-ng", options: "e|A f", run: ps},
}

func sleep(c *call) {
	for _, text := range c.Args {
		if length, ok := c.interval(text); ok {
			c.p.Group.Poll(c.p.Context(), length)
		}
	}
}

// matching lists the other processes that pgrep's pattern selects. All run as root.
func (c *call) matching() []*proc.Process {
	source := c.Args[0]
	if c.Has("x") {
		source = "^(" + source + ")$"
	}
	pattern, err := compileRegexp(source, true, false)
	if !c.ok(err, "bad pattern") {
		return nil
	}
	uid, _ := c.fs.Users().ID(c.Or("U", "0")) // an unknown user has no processes either
	found := slices.DeleteFunc(c.p.Visible(), func(p *proc.Process) bool {
		// The kernel keeps only the start of a name.
		subject := p.Name()[:min(len(p.Name()), 15)]
		if c.Has("f") {
			subject = strings.Join(p.Command(), " ")
		}
		return p == c.p || uid != 0 || !pattern.MatchString(subject)
	})
	if len(found) == 0 {
		c.status = 1
	}
	return found
}

func pgrep(c *call) {
	for _, p := range c.matching() {
		c.println(strconv.Itoa(p.PID))
	}
}

func pkill(c *call) {
	args := c.Args
	if _, isSignal := proc.ParseSignal(strings.TrimPrefix(args[0], "-")); isSignal && strings.HasPrefix(args[0], "-") {
		args = append([]string{"--signal=" + args[0][1:]}, args[1:]...)
	}
	var err error
	if c.Options, err = getopt.Parse(args, matchOptions+"signal="); !c.ok(err, "usage") {
		return
	}
	signal, known := proc.ParseSignal(c.Or("signal", "TERM"))
	if !known || len(c.Args) != 1 {
		c.fail("one pattern and a known signal are required")
		return
	}
	for _, p := range c.matching() {
		p.Signal(signal)
	}
}

func ps(c *call) {
	c.println("  PID CMD")
	for _, p := range c.p.Visible() {
		command := p.Name()
		if c.Has("f") {
			command = strings.ReplaceAll(strings.Join(p.Command(), " "), "\n", " ")
		}
		if c.Has("e") || p.Group == c.p.Group {
			c.printf("%5d %s\n", p.PID, command)
		}
	}
}
