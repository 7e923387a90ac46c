package tools

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// launchers are the commands that run another.
var launchers = []Tool{
	flockTool,
	{Path: "/usr/bin/env", Package: "coreutils", options: "+i|ignore-environment u|unset=", trouble: 125, run: env},
	{Path: "/usr/bin/timeout", Package: "coreutils", options: "+s|signal=", minArgs: 2, trouble: 125, run: timeout},
	{Path: "/usr/bin/setsid", Package: "util-linux", options: "+", minArgs: 1, run: func(c *call) { c.exec(c.p.Child(c.Args...)) }},
	// Everyone who can log in is root already.
	{Path: "/usr/bin/sudo", Package: "sudo", options: "+n|non-interactive H|set-home S|stdin k|reset-timestamp p|prompt=", minArgs: 1,
		run: func(c *call) { c.exec(c.p.Child(c.Args...)) }},
}

func (c *call) exec(spec proc.Spec) {
	var err error
	if c.status, err = c.p.Exec(spec); err != nil {
		c.status = c.p.CannotRun(spec.Args[0], err)
	}
}

func env(c *call) {
	spec := c.p.Child(c.Args...)
	if spec.Env = slices.Clone(spec.Env); c.Has("i") {
		spec.Env = nil
	}
	unset := func(name string) {
		spec.Env = slices.DeleteFunc(spec.Env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	}
	for _, name := range c.Values("u") {
		unset(name)
	}
	for ; len(spec.Args) > 0 && strings.Contains(spec.Args[0], "="); spec.Args = spec.Args[1:] {
		name, _, _ := strings.Cut(spec.Args[0], "=")
		unset(name)
		spec.Env = append(spec.Env, spec.Args[0])
	}
	if len(spec.Args) > 0 {
		c.exec(spec)
		return
	}
	for _, pair := range spec.Env {
		c.println(pair)
	}
}

// interval reads a time as sleep and timeout do.
func (c *call) interval(text string) (time.Duration, bool) {
	digits := strings.TrimRight(text, "smhd")
	unit := map[string]time.Duration{"": time.Second, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}[text[len(digits):]]
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || unit == 0 || number < 0 {
		c.fail("invalid time interval '%s'", text)
		return 0, false
	}
	const longest = float64(10 * 365 * 24 * time.Hour)
	return time.Duration(min(number*float64(unit), longest)), true
}

func timeout(c *call) {
	signal, known := proc.ParseSignal(c.Or("s", "TERM"))
	if !known {
		c.fail("%s: invalid signal", c.Value("s"))
		return
	}
	limit, ok := c.interval(c.Args[0])
	if !ok {
		return
	}
	child, err := c.p.Kernel.Start(c.p.Child(c.Args[1:]...))
	if err != nil {
		c.status = c.p.CannotRun(c.Args[1], err)
		return
	}
	ctx := c.p.Context()
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.p.Kernel.Clock.Timeout(limit))
		defer cancel()
	}
	select {
	case <-child.Done():
		c.status = child.Wait()
	case <-ctx.Done():
		child.SignalTree(signal)
		if c.status = child.Wait(); signal != proc.KILL {
			c.status = 124
		}
	}
}
