package main

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/upgrade"
)

// Flags hold parsing state, so each command gets its own from these functions.

func extraVarsFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name:      "extra-vars",
		Aliases:   []string{"e"},
		Usage:     "set `VARS` over the inventory's: key=value, JSON or @file",
		KeepSpace: true,
	}
}

// choiceFlag is a flag whose values completion can offer.
type choiceFlag struct {
	*cli.StringFlag
	choices []string
}

// outputFlag offers formats, of which the first is the default.
func outputFlag(formats ...string) cli.Flag {
	return &choiceFlag{choices: formats, StringFlag: &cli.StringFlag{
		Name:    "output",
		Aliases: []string{"o"},
		Usage:   "print as `FORMAT`: " + strings.Join(formats, ", "),
		Value:   formats[0],
		Action: func(_ *cli.Context, format string) error {
			if !slices.Contains(formats, format) {
				return usagef("unknown output format %q; the formats are %s", format, strings.Join(formats, ", "))
			}
			return nil
		},
	}}
}

func phaseFlag() cli.Flag {
	phases := upgrade.Phases()
	return &choiceFlag{choices: phases, StringFlag: &cli.StringFlag{Name: "phase", Usage: "run only `PHASE`: " + strings.Join(phases, ", ")}}
}

func skipCheckFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "skip-check", Usage: "turn the errors of check `NAME[@HOST]` into warnings"}
}

func detailedExitCodeFlag() cli.Flag {
	return &cli.BoolFlag{Name: "detailed-exitcode", Usage: "exit with 2 if there are changes", DisableDefaultText: true}
}

func verboseFlag() cli.Flag {
	return &cli.BoolFlag{Name: "verbose", Aliases: []string{"v"}, Usage: "show every finding, file, command and wait", DisableDefaultText: true}
}

func forceDrainFlag() cli.Flag {
	return &cli.BoolFlag{Name: "force-drain", Usage: "let drains delete pods that nothing would recreate", DisableDefaultText: true}
}

func deleteEmptyDirDataFlag() cli.Flag {
	return &cli.BoolFlag{Name: "delete-emptydir-data", Usage: "let pods go although they have data in emptyDir volumes", DisableDefaultText: true}
}

func yesFlag() cli.Flag {
	return &cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "do not ask", DisableDefaultText: true}
}

func backupDirFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "backup-dir", Usage: "keep the backups, which hold keys and Secrets, in `DIR`", DefaultText: upgrade.DefaultBackupDir, TakesFile: true,
		Action: func(_ *cli.Context, dir string) error {
			if info, err := os.Stat(dir); dir == "" || err == nil && !info.IsDir() {
				return usagef("--backup-dir must name a folder")
			}
			return nil
		},
	}
}

func durationFlag(name, usage string, value time.Duration) cli.Flag {
	return &cli.DurationFlag{Name: name, Usage: usage, Value: value, Action: func(_ *cli.Context, d time.Duration) error {
		if d <= 0 {
			return usagef("--%s must be more than 0", name)
		}
		return nil
	}}
}

func waitTimeoutFlag() cli.Flag {
	return durationFlag("wait-timeout", "give up any one wait after `TIME`", upgrade.DefaultWaitTimeout)
}

// waivers lists the values of --skip-check, for diag.Findings.Waive.
func waivers(c *cli.Context) []string {
	return strings.FieldsFunc(strings.Join(c.StringSlice("skip-check"), ","), func(r rune) bool { return r == ',' })
}

func wantsJSON(c *cli.Context) bool { return c.String("output") == "json" }

func maxUnavailableFlag() cli.Flag {
	return &cli.StringFlag{Name: "max-unavailable", Usage: "work on `N` nodes at once, or on N% of them", DefaultText: "openshift_upgrade_nodes_serial, or 1"}
}

func repoURLFlag() cli.Flag {
	return &cli.StringFlag{Name: "repo-url", Usage: "take OKD's packages from the yum repository at `URL`", DefaultText: "the CentOS vault"}
}

func discardWritesFlag() cli.Flag {
	return &cli.BoolFlag{Name: "discard-writes", Usage: "let the restore of etcd drop what people wrote since the snapshot", DisableDefaultText: true}
}

// runFlags are those of a command that plans for itself, and then runs.
func runFlags(more ...cli.Flag) []cli.Flag {
	dryRun := &cli.BoolFlag{Name: "dry-run", Usage: "show the plan, and change nothing", DisableDefaultText: true}
	return append(more, dryRun, verboseFlag(), outputFlag("text", "json"), yesFlag(), backupDirFlag(), waitTimeoutFlag())
}
