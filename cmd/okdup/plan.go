package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

// stateDir holds the plan, the logs and the backups, in the working directory.
const stateDir = ".okdup"

var defaultPlanFile = filepath.Join(stateDir, "plan.json")

func planCommand() *cli.Command {
	return &cli.Command{
		Name:      "plan",
		Usage:     "read and check the cluster, and show and save every change that apply would make",
		UsageText: "okdup plan -i hosts [-v] [--out FILE]\nokdup plan -i hosts --to BUILD\nokdup plan -i hosts --offline",
		Flags: clusterFlags(append(planFlags(),
			outputFlag("text", "json", "markdown"), detailedExitCodeFlag(), backupDirFlag(),
			&cli.StringFlag{Name: "out", Usage: "save the plan as `FILE`", Value: defaultPlanFile, TakesFile: true},
			&cli.BoolFlag{Name: "artifacts", Usage: "only list the RPMs and images that the upgrade and a rollback need", DisableDefaultText: true},
			&cli.BoolFlag{Name: "offline", Usage: "check the inventory alone, and connect to nothing", DisableDefaultText: true},
		)...),
		Action: plan,
	}
}

func plan(c *cli.Context) error {
	if c.IsSet("to") && c.Bool("offline") {
		return usagef("--to needs the cluster, to see what it runs; leave out --offline")
	}
	client, err := openCluster(c, planRequest(c, upgrade.Request{}), nil)
	if err != nil {
		return err
	}
	defer client.Close()
	if c.Bool("artifacts") {
		return listArtifacts(c, client)
	}
	var made *upgrade.Plan
	if c.Bool("offline") {
		made = client.PlanOffline()
	} else if made, err = client.Plan(c.Context); err != nil {
		return err
	}
	refused := made.Findings.Err() != nil
	if !refused && !made.Offline {
		if err := savePlan(made, c.String("out")); err != nil {
			return err
		}
	}
	if err := showPlan(c, made); err != nil {
		return err
	}
	switch {
	case refused:
		return exitStatus(exitRefused)
	case made.Empty() || made.Offline:
		return nil
	}
	return pendingChanges(c)
}

func savePlan(made *upgrade.Plan, path string) error {
	saved, _ := os.Stat(path) // a file that cannot be seen is not the inventory
	folder, _ := os.Stat(filepath.Dir(path))
	for _, source := range append([]string{made.Request.Inventory}, made.Request.MoreInventories...) {
		if inventory, err := os.Stat(source); err == nil && os.SameFile(saved, inventory) {
			return usagef("--out names the inventory; choose another file")
		} else if err == nil && os.SameFile(folder, inventory) {
			return usagef("--out is in the inventory folder, where it would be read as an inventory; choose another place")
		}
	}
	for _, id := range made.Request.VaultIDs {
		if password, err := os.Stat(id.File()); err == nil && os.SameFile(saved, password) {
			return usagef("--out names a vault password file; choose another file")
		}
	}
	if err := made.Save(path); err != nil {
		return fmt.Errorf("save the plan as %s: %w", path, err)
	}
	return nil
}

func showPlan(c *cli.Context, made *upgrade.Plan) (err error) {
	advice := c.App.ErrWriter
	switch out := c.App.Writer; c.String("output") {
	case "json":
		err = report.JSON(out, made)
	case "markdown":
		_, err = io.WriteString(out, report.PlanMarkdown(made, c.Bool("verbose")))
	default:
		_, err = io.WriteString(out, report.StyleOf(out).Plan(made, c.Bool("verbose"))+"\n")
		advice = out
	}
	if err == nil {
		err = report.Say(advice, afterPlan(c, made))
	}
	return err
}

// afterPlan is the verdict, and the next command to type.
func afterPlan(c *cli.Context, made *upgrade.Plan) string {
	switch {
	case made.Findings.Err() != nil:
		text := "Refused. Nothing was changed, and no plan was saved. Correct the errors, then plan again.\n"
		if report.StillFor39(made.Findings) {
			suggest := withFlags(c, []string{"okdup", "groups", "suggest", "--write"}, slices.Concat(waysToHosts, []string{"offline"})...)
			text = "Refused. Nothing was changed, and no plan was saved.\nNext: " + commandWith(c, suggest, c.IsSet("extra-vars")) + "\n"
		}
		if _, err := os.Stat(c.String("out")); err == nil && !made.Offline {
			text += "The plan in " + report.Harmless(c.String("out")) + " is still an earlier one.\n"
		}
		return text
	case made.Offline:
		return "The inventory is in order. To check the cluster too, and to save a plan, run the same without --offline.\n"
	case made.Empty():
		return "Nothing to change.\n"
	}
	if _, rehearsed := rehearsal(c.Context); rehearsed {
		return "The plan has " + report.Extent(made) + ".\n"
	}
	next := []string{"okdup", "apply"}
	if c.String("out") != defaultPlanFile || !agreesWithEnvironment(planTarget(made)) {
		next = append(next, c.String("out"))
	}
	text := fmt.Sprintf("The plan has %s, and is saved as %s. Nothing was changed.\n", report.Extent(made), report.Harmless(c.String("out")))
	if made.Partial {
		text += "No master's API answers, so it holds only what brings one back. Plan again after that.\n"
	}
	if !c.Bool("verbose") {
		text += "To see every file and command, plan again with -v.\n"
	}
	return text + "Next: " + commandWith(c, next, made.Request.SecretVars > 0) + "\n"
}

// commandWith adds to a command the flags of this one that a plan does not store.
func commandWith(c *cli.Context, command []string, secretVars bool) string {
	if c.IsSet("lab") {
		command = append(command, "--lab", c.String("lab"))
	}
	for _, flag := range []string{"k", "K"} {
		if c.Bool(flag) {
			command = append(command, "-"+flag)
		}
	}
	if secretVars {
		command = append(command, "-e", "...")
	}
	return report.Harmless(shellescape.QuoteCommand(command))
}
