package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

func applyCommand() *cli.Command {
	return &cli.Command{
		Name:      "apply",
		Usage:     "make the changes of the saved plan; run it again to finish a run that stopped",
		UsageText: "okdup apply [PLAN] [--phase PHASE]\nokdup apply -i hosts [--replan]",
		Args:      true,
		ArgsUsage: "[PLAN]",
		Flags: clusterFlags(append(planFlags(),
			outputFlag("text", "json"), yesFlag(), backupDirFlag(), waitTimeoutFlag(),
			&cli.BoolFlag{Name: "replan", Usage: "with -i, plan afresh although an unfinished plan is saved", DisableDefaultText: true},
			phaseFlag(),
			stopByFlag(), hostTimeFlag(),
		)...),
		Action: apply,
	}
}

func apply(c *cli.Context) (err error) {
	options := upgrade.ApplyOptions{Phase: c.String("phase"), HostTime: c.Duration("host-time")}
	switch {
	case c.NArg() > 1:
		return usagef("apply takes one plan, not %d", c.NArg())
	case c.Bool("replan") && (c.NArg() > 0 || !c.IsSet("inventory")):
		return usagef("--replan needs -i, and takes no plan")
	case c.IsSet("phase") && !slices.Contains(upgrade.Phases(), options.Phase):
		return usagef("unknown phase %q; the phases are %s", options.Phase, strings.Join(upgrade.Phases(), ", "))
	}
	if options.StopBy, err = stopBy(c); err != nil {
		return err
	}
	approved, request, err := approvedPlan(c)
	if err != nil {
		return err
	}
	if approved == nil && !c.Bool("replan") {
		if options.Saved, err = unspentPlan(); err != nil {
			return err
		}
	}
	checksum := checksumOf(cmp.Or(c.Args().First(), defaultPlanFile))
	return changeCluster(c, planRequest(c, request), func(client *upgrade.Client, run upgrade.RunOptions) (*upgrade.Outcome, error) {
		options.RunOptions = run
		if c.Bool("replan") {
			options.Confirm = settingAside(run.Confirm)
		}
		outcome, err := client.Apply(c.Context, approved, options)
		if outcome.PlanDone {
			err = spendPlan(checksum)
		}
		return outcome, err
	})
}

// approvedPlan is nil when the command plans afresh.
func approvedPlan(c *cli.Context) (*upgrade.Plan, upgrade.Request, error) {
	if c.IsSet("inventory") && c.NArg() == 0 {
		return nil, upgrade.Request{}, nil
	}
	path := cmp.Or(c.Args().First(), defaultPlanFile)
	approved, err := upgrade.LoadPlan(path)
	if err != nil {
		return nil, upgrade.Request{}, err
	}
	if c.NArg() == 0 {
		if err := checkPlanIsMeant(c, approved); err != nil {
			return nil, upgrade.Request{}, err
		}
	}
	if n := approved.Request.SecretVars; n > 0 && !c.IsSet("extra-vars") {
		return nil, upgrade.Request{}, diag.Findings{{
			Check: "plan-file", Severity: diag.Error, File: path,
			Message: fmt.Sprintf("the plan was made with -e, and does not store the %s with secrets", report.Plural(n, "value")), Fix: "give the same -e again",
		}}
	}
	return approved, approved.Request, nil
}
