package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/lab"
	"github.com/okdup/okdup/internal/feature/lab/fault"
	"github.com/okdup/okdup/internal/feature/report"
)

// doomedWait is how long a rehearsal waits for what a fault keeps from happening.
const doomedWait = 15 * time.Second

func labRunCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "rehearse the whole upgrade: lab up, plan, apply, verify, lab down",
		UsageText: "okdup lab run [-i hosts] [--release RELEASE] [--to RELEASE] [--fault NAME[@HOST]]...",
		Flags: slices.Concat([]cli.Flag{labInventoryFlag(), extraVarsFlag(), skipCheckFlag(), labReleaseFlag(), faultFlag(), &cli.DurationFlag{
			Name: "wait-timeout", Usage: "give up any one wait after `TIME`", DefaultText: "1m, or 15s while a fault has still to be mended",
		}}, labSizeFlags(), planFlags()),
		Action: labRun,
	}
}

// labRun runs the real commands against a lab in this process. All that they write goes with the lab.
func labRun(c *cli.Context) error {
	outliveReader()
	defer lab.SpareCPU()()
	dir, err := os.MkdirTemp("", "okdup-lab-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	given := c.IsSet("release")
	_, inv, err := labInventory(c, dir)
	if err != nil {
		return err
	}
	cluster, faults, err := designLab(c, inv)
	if err != nil {
		return err
	}
	announce(c, "lab up")
	if !given && cluster.Bootstrapped() {
		report.Sayf(c.App.Writer, "The lab starts at %s, which follows from the inventory's pins. --release chooses another.\n", cluster.Release)
	}
	report.Sayf(c.App.Writer, "%s", describeFaults(faults, ""))
	running, err := lab.StartWith(c.Context, inv, dir, labOptions(c))
	if err != nil {
		return err
	}
	err = (&rehearser{c: c, lab: running, dir: dir, inventories: inv.Paths()}).upgrade()
	announce(c, "lab down")
	closed := running.Close()
	violated := reportViolations(c.App.Writer, running.Violations())
	return errors.Join(err, closed, violated)
}

// rehearser plays the operator.
type rehearser struct {
	c           *cli.Context
	lab         *lab.Lab
	dir         string
	inventories []string
	// told holds the faults whose strike has been reported.
	told []*fault.Placed
}

func (r *rehearser) upgrade() error {
	planFile := filepath.Join(r.dir, "plan.json")
	shaping := []string{"--examples", r.c.String("examples"), "--repo-url", r.c.String("repo-url"), fmt.Sprint("--force-drain=", r.c.Bool("force-drain")), fmt.Sprint("--verbose=", r.c.Bool("verbose"))}
	shaping = append(shaping, "--to", r.c.String("to"), "--max-unavailable", r.c.String("max-unavailable"), fmt.Sprint("--reboot=", r.c.Bool("reboot")))
	shaping = withFlags(r.c, shaping, "delete-emptydir-data")
	if err := r.okdup(append([]string{"plan", "--out", planFile}, shaping...)); err != nil {
		return err
	}
	// Each fault earns one more apply. Any other failure ends the rehearsal.
	for {
		failure := r.okdup(append([]string{"apply", planFile, "--yes", "--backup-dir", filepath.Join(r.dir, "backups"), "--wait-timeout", r.patience().String()}, shaping...))
		struck := r.tellStrikes(failure != nil)
		if failure == nil {
			break
		} else if !struck || r.c.Err() != nil {
			return failure
		} else if err := r.lab.Mend(); err != nil {
			return err
		}
	}
	for _, f := range r.lab.Faults() {
		if !f.Struck() {
			report.Sayf(r.c.App.Writer, "The fault %s never struck: the upgrade did not do what it waits for.\n", report.Harmless(f.String()))
		}
	}
	return r.okdup([]string{"verify"})
}

// tellStrikes reports the faults that have struck since it was last called, and says whether there were any.
func (r *rehearser) tellStrikes(stopped bool) (some bool) {
	for _, f := range r.lab.Faults() {
		if f.Kind != fault.Once || !f.Struck() || slices.Contains(r.told, f) {
			continue
		}
		r.told, some = append(r.told, f), true
		name := report.Harmless(f.String())
		switch {
		case !stopped:
			report.Sayf(r.c.App.Writer, "The fault %s struck, and apply went on by itself.\n", name)
		case f.Mend == "":
			report.Sayf(r.c.App.Writer, "The fault %s struck, and has passed.\n", name)
		default:
			report.Sayf(r.c.App.Writer, "The fault %s struck. To mend it:\n%s\n", name, report.StyleOf(r.c.App.Writer).Bold("==> "+mendCommand("DIR/ssh_config", f.MendOn, f.Fault)))
		}
	}
	return some
}

// patience is short while a wait is bound to run out.
func (r *rehearser) patience() time.Duration {
	doomed := func(f *fault.Placed) bool { return f.Kind == fault.Once && f.Mend != "" && !slices.Contains(r.told, f) }
	switch {
	case r.c.IsSet("wait-timeout"):
		return r.c.Duration("wait-timeout")
	case slices.ContainsFunc(r.lab.Faults(), doomed):
		return doomedWait
	}
	return time.Minute
}

func (r *rehearser) okdup(command []string) error {
	announce(r.c, command[0])
	command = withFlags(r.c, append(command, "--lab", r.dir), vaultFlagNames...)
	for _, path := range r.inventories {
		command = append(command, "--inventory", path)
	}
	if slices.ContainsFunc(r.lab.Faults(), func(f *fault.Placed) bool { return f.Name == fault.BlockedDrain }) {
		// An -e of the operator's comes later, and wins.
		command = append(command, "--extra-vars", fmt.Sprint("openshift_upgrade_nodes_drain_timeout=", doomedWait.Seconds()))
	}
	for _, name := range []string{"extra-vars", "skip-check"} {
		for _, value := range r.c.StringSlice(name) {
			command = append(command, "--"+name, value)
		}
	}
	if code := run(rehearsing(r.c.Context, r.dir), command, r.c.App.Reader, r.c.App.Writer, r.c.App.ErrWriter); code != exitDone {
		return exitStatus(code)
	}
	return nil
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
