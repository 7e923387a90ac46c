package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

func nodesCommand() *cli.Command {
	named := func(more ...cli.Flag) []cli.Flag {
		return connectionFlags(append(runFlags(more...), skipCheckFlag())...)
	}
	return &cli.Command{
		Name:  "nodes",
		Usage: "add, remove, replace and patch nodes",
		Subcommands: []*cli.Command{
			{
				Name: upgrade.AddNodes, Usage: "take the bare hosts of [new_nodes] and [nodes] into their groups",
				UsageText: "okdup nodes add -i hosts [HOST...] [--write]", Args: true, ArgsUsage: "[HOST...]", Action: workOnNodes,
				Flags: named(repoURLFlag(), &cli.BoolFlag{Name: "write", Usage: "then move the hosts to [nodes], and keep a copy of the inventory in .okdup", DisableDefaultText: true}),
			},
			{
				Name: upgrade.RemoveNodes, Usage: "drain workers, stop them for good, and delete their Nodes",
				UsageText: "okdup nodes remove -i hosts HOST...", Args: true, ArgsUsage: "HOST...", Action: workOnNodes,
				Flags: named(forceDrainFlag(), deleteEmptyDirDataFlag()),
			},
			{
				Name: upgrade.ReplaceNodes, Usage: "rebuild lost workers, a master or an etcd member on bare hosts of the same names",
				UsageText: "okdup nodes replace -i hosts HOST...", Args: true, ArgsUsage: "HOST...", Action: workOnNodes,
				Flags: named(repoURLFlag(), forceDrainFlag()),
			},
			{
				Name: upgrade.MaintainNodes, Usage: "drain each host in turn, then update it, run a script there, or reboot it",
				UsageText: "okdup nodes maintain -i hosts [--limit PATTERN] [--update] [--run FILE] [--reboot[=if-needed]]", Action: workOnNodes,
				Flags: clusterFlags(runFlags(
					&cli.BoolFlag{Name: "update", Usage: "update the operating system, but not OKD, etcd or CRI-O", DisableDefaultText: true},
					&cli.StringFlag{Name: "run", Usage: "run the script in `FILE` as root", TakesFile: true},
					&switchFlag{&cli.GenericFlag{Name: "reboot", Usage: "reboot each host; with --reboot=if-needed, only where an update calls for that", Value: new(rebootValue)}},
					forceDrainFlag(), deleteEmptyDirDataFlag(), maxUnavailableFlag(), stopByFlag(), hostTimeFlag(),
				)...),
			},
		},
	}
}

// switchFlag may be given a value, but only after "=".
type switchFlag struct{ *cli.GenericFlag }

func (*switchFlag) TakesValue() bool { return false }

func (f *switchFlag) String() string { return cli.FlagStringer(f) }

// rebootValue is empty, or one of a maintenance's reboots.
type rebootValue string

func (*rebootValue) IsBoolFlag() bool { return true }
func (v *rebootValue) String() string { return string(*v) }

func (v *rebootValue) Set(text string) error {
	mode, known := map[string]string{"true": upgrade.RebootAlways, "false": "", upgrade.RebootAlways: upgrade.RebootAlways, upgrade.RebootIfNeeded: upgrade.RebootIfNeeded}[text]
	if !known {
		return errors.New("give --reboot or --reboot=" + upgrade.RebootIfNeeded)
	}
	*v = rebootValue(mode)
	return nil
}

// flags spells the value for a command line.
func (v *rebootValue) flags() []string {
	return map[rebootValue][]string{upgrade.RebootAlways: {"--reboot"}, upgrade.RebootIfNeeded: {"--reboot=" + upgrade.RebootIfNeeded}}[*v]
}

func nodesOptions(c *cli.Context) (options upgrade.NodesOptions, err error) {
	options.NodeWork = upgrade.NodeWork{Command: c.Command.Name, Hosts: c.Args().Slice()}
	switch options.Command {
	case upgrade.AddNodes:
		if c.Bool("write") && c.Bool("dry-run") {
			err = usagef("--dry-run changes nothing; leave out --write")
		}
	case upgrade.MaintainNodes:
		options.Update, options.Script, options.Reboot = c.Bool("update"), c.String("run"), c.String("reboot")
		if !options.Update && options.Script == "" && options.Reboot == "" {
			return options, usagef("there is nothing to do; give --update, --run FILE or --reboot")
		}
		options.HostTime = c.Duration("host-time")
		options.StopBy, err = stopBy(c)
	default:
		if c.NArg() == 0 {
			err = usagef("name the hosts to %s", options.Command)
		}
	}
	return options, err
}

func workOnNodes(c *cli.Context) error {
	options, err := nodesOptions(c)
	if err != nil {
		return err
	}
	request, err := recoveryRequest(c)
	if err != nil {
		return err
	}
	// The pace of an earlier run is not this one's, and --reboot is among the tasks.
	request.MaxUnavailable, request.Reboot = c.String("max-unavailable"), false
	if c.Bool("dry-run") {
		return dryRun(c, request, func(client *upgrade.Client) (*upgrade.Plan, error) { return client.PlanNodes(c.Context, options) })
	}
	var edit []upgrade.SuggestedFile
	var byHand diag.Findings
	var editErr error
	err = changeCluster(c, request, func(client *upgrade.Client, run upgrade.RunOptions) (*upgrade.Outcome, error) {
		options.RunOptions = run
		outcome, err := client.Nodes(c.Context, options)
		if options.Command == upgrade.AddNodes && (err == nil || outcome.Changed) {
			edit, byHand, editErr = client.MoveJoined(outcome)
		}
		return outcome, err
	})
	return cmp.Or(err, editErr, showMove(c, edit, byHand))
}

// showMove shows the inventory's edit, and with --write makes it.
func showMove(c *cli.Context, edit []upgrade.SuggestedFile, byHand diag.Findings) error {
	out := forPeople(c)
	if err := report.Findings(out, byHand); err != nil || len(edit) == 0 {
		return err
	}
	outcome := aimed(c, "These hosts have joined, and belong in [nodes]. To make this edit: okdup nodes add --write")
	if c.Bool("write") {
		copies, err := writeInventory(edit)
		if err != nil {
			return err
		}
		outcome = "Moved the hosts to [nodes]. What was there before is in " + copies + "."
	}
	fmt.Fprintln(out)
	if err := report.SuggestedDiffs(out, edit); err != nil {
		return err
	}
	return report.Say(out, "\n"+outcome+"\n")
}
