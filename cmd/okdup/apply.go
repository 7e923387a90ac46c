package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/report"
	"github.com/okdup/okdup/upgrade"
)

func applyCommand() *cli.Command {
	return &cli.Command{
		Name:      "apply",
		Usage:     "make the changes of the saved plan; run it again to finish a run that stopped",
		UsageText: "okdup apply [PLAN] [--phase PHASE]\nokdup apply -i hosts",
		Args:      true,
		ArgsUsage: "[PLAN]",
		Flags: clusterFlags(append(planFlags(),
			outputFlag("text", "json"),
			&cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "do not ask", DisableDefaultText: true},
			&cli.StringFlag{Name: "phase", Usage: "run only `PHASE`: " + strings.Join(upgrade.Phases(), ", ")},
			&cli.StringFlag{Name: "backup-dir", Usage: "keep the backups, which hold keys and Secrets, in `DIR`", Value: filepath.Join(stateDir, "backups"), TakesFile: true},
			&cli.DurationFlag{Name: "wait-timeout", Usage: "give up any one wait after `TIME`", Value: upgrade.DefaultWaitTimeout},
		)...),
		Action: apply,
	}
}

func apply(c *cli.Context) error {
	switch phase := c.String("phase"); {
	case c.NArg() > 1:
		return usagef("apply takes one plan, not %d", c.NArg())
	case c.IsSet("phase") && !slices.Contains(upgrade.Phases(), phase):
		return usagef("unknown phase %q; the phases are %s", phase, strings.Join(upgrade.Phases(), ", "))
	case c.Duration("wait-timeout") <= 0:
		return usagef("--wait-timeout must be more than 0")
	case c.String("backup-dir") == "":
		return usagef("--backup-dir must name a folder")
	}
	approved, request, err := approvedPlan(c)
	if err != nil {
		return err
	}
	log, err := openLog(c)
	if err != nil {
		return err
	}
	defer log.Close()
	client, err := openCluster(c, requestOf(c, request), log)
	if err != nil {
		return err
	}
	defer client.Close()

	progress := progressOf(c)
	answers := bufio.NewReader(c.App.Reader)
	outcome, err := client.Apply(c.Context, approved, upgrade.ApplyOptions{
		Phase: c.String("phase"), BackupDir: c.String("backup-dir"), WaitTimeout: c.Duration("wait-timeout"), Events: progress.Show,
		Confirm: func(left *upgrade.Plan) error {
			progress.Pause()
			return confirm(c, answers, left)
		},
	})
	progress.Pause()
	return showOutcome(c, outcome, err, log.Name())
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
	if n := approved.Request.SecretVars; n > 0 && !c.IsSet("extra-vars") {
		return nil, upgrade.Request{}, diag.Findings{{
			Check: "plan-file", Severity: diag.Error, File: path,
			Message: fmt.Sprintf("the plan was made with -e, and does not store the %s with secrets", report.Plural(n, "value")), Fix: "give the same -e again",
		}}
	}
	return approved, approved.Request, nil
}

func progressOf(c *cli.Context) report.Progress {
	if wantsJSON(c) {
		return report.JSONProgress(c.App.Writer)
	}
	return report.NewProgress(c.App.ErrWriter, c.Bool("verbose"))
}

// forPeople is where text goes: standard output, unless that carries JSON.
func forPeople(c *cli.Context) io.Writer {
	if wantsJSON(c) {
		return c.App.ErrWriter
	}
	return c.App.Writer
}

func confirm(c *cli.Context, answers *bufio.Reader, left *upgrade.Plan) error {
	out := forPeople(c)
	if _, rehearsed := rehearsal(c.Context); !rehearsed {
		fmt.Fprintln(out, report.StyleOf(out).Summary(left, c.Bool("verbose")))
	}
	if c.Bool("yes") {
		return nil
	}
	fmt.Fprintf(c.App.ErrWriter, "Run %s? Type yes to go on: ", report.Extent(left))
	answer := make(chan string, 1)
	go func() {
		line, _ := answers.ReadString('\n') // the end of input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case said := <-answer:
		if said == "yes" {
			return nil
		}
	case <-c.Context.Done():
	}
	fmt.Fprintln(c.App.ErrWriter)
	return errDeclined
}

var errDeclined = errors.New("the changes were not confirmed")
