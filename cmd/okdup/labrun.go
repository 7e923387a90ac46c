package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/lab"
	"github.com/okdup/okdup/internal/report"
	"github.com/okdup/okdup/inventory"
)

func labRunCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "rehearse the whole upgrade: lab up, plan, apply, verify, lab down",
		UsageText: "okdup lab run [-i hosts]",
		Flags:     slices.Concat([]cli.Flag{labInventoryFlag(), extraVarsFlag(), skipCheckFlag()}, planFlags()),
		Action:    labRun,
	}
}

// labRun runs the real commands against a lab in this process. All that they write goes with the lab.
func labRun(c *cli.Context) error {
	dir, err := os.MkdirTemp("", "okdup-lab-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	options := inventory.Options{Path: c.String("inventory"), ExtraVars: c.StringSlice("extra-vars")}
	if options.Path == "" {
		if options.Path, err = writeLabExample(dir); err != nil {
			return err
		}
	}
	common := []string{"--inventory", options.Path}
	for _, name := range []string{"extra-vars", "skip-check"} {
		for _, value := range c.StringSlice(name) {
			common = append(common, "--"+name, value)
		}
	}
	shaping := []string{"--examples", c.String("examples"), fmt.Sprint("--force-drain=", c.Bool("force-drain")), fmt.Sprint("--verbose=", c.Bool("verbose"))}

	inv, err := inventory.Load(options)
	if err != nil {
		return err
	}
	announce(c, "lab up")
	running, err := lab.Start(c.Context, inv, dir)
	if err != nil {
		return err
	}
	planFile := filepath.Join(dir, "plan.json")
	for _, command := range [][]string{
		slices.Concat([]string{"plan", "--out", planFile}, shaping),
		slices.Concat([]string{"apply", planFile, "--yes", "--backup-dir", filepath.Join(dir, "backups"), "--wait-timeout", "1m"}, shaping),
		{"verify"},
	} {
		announce(c, command[0])
		ctx := rehearsing(c.Context, dir)
		if code := run(ctx, slices.Concat(command, common, []string{"--lab", dir}), c.App.Reader, c.App.Writer, c.App.ErrWriter); code != exitDone {
			err = exitStatus(code)
			break
		}
	}
	announce(c, "lab down")
	closed := running.Close()
	violated := reportViolations(c.App.Writer, running.Violations())
	return errors.Join(err, closed, violated)
}

func announce(c *cli.Context, command string) {
	fmt.Fprintln(c.App.Writer, report.StyleOf(c.App.Writer).Bold("==> okdup "+command))
}

type rehearsalKey struct{}

// rehearsing marks the commands that "lab run" runs. They keep their files in dir, which goes with
// the lab, and so they neither name those files nor say what to type next.
func rehearsing(ctx context.Context, dir string) context.Context {
	return context.WithValue(ctx, rehearsalKey{}, dir)
}

func rehearsal(ctx context.Context) (dir string, is bool) {
	dir, is = ctx.Value(rehearsalKey{}).(string)
	return dir, is
}
