// Command okdup upgrades an OKD 3.9 cluster to 3.10 and manages its node groups, from an Ansible inventory.
package main

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/release"
)

// commands lists the commands in the order that help shows them.
func commands() []*cli.Command {
	return slices.Concat(
		forJob("Upgrade, and change node groups", planCommand(), applyCommand(), verifyCommand(), rollbackCommand(), updatesCommand()),
		forJob("Look after the cluster", statusCommand(), nodesCommand(), certsCommand(), approveCommand()),
		forJob("Back up and recover", backupCommand(), restoreCommand(), unlockCommand()),
		forJob("Work on the inventory", groupsCommand(), diffCommand(), renderCommand(), inventoryCommand()),
		forJob("Rehearse", labCommand()),
		forJob("Prepare for OKD 4", exportCommand(), checkCommand()),
		forJob("About okdup", explainCommand(), versionCommand(), manualCommand(), completionCommand(), completeCommand()),
	)
}

func forJob(job string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = job
	}
	return commands
}

func main() {
	os.Exit(run(untilStopped(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run runs one command line and returns its exit code. Commands write results to c.App.Writer and
// progress to c.App.ErrWriter, and end when c.Context is cancelled.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	app := &cli.App{
		Name:     "okdup",
		Usage:    "upgrade OKD " + release.Oldest.Name + " to " + release.OneOf(release.WithNodeGroups()) + " and manage node groups, from an Ansible inventory",
		Commands: addVaultFlags(commands()),
		Flags:    []cli.Flag{&cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true}},
		Action:   showVersionOrHelp,

		Reader:    stdin,
		Writer:    stdout,
		ErrWriter: stderr,

		HideHelpCommand: true,
		// A value of -e may hold commas.
		DisableSliceFlagSeparator: true,
		// The library would otherwise end the process on any error that has an ExitCode method.
		ExitErrHandler: func(*cli.Context, error) {},
	}
	line, err := parseCommandLine(app, args)
	err = line.withoutSecrets(args, err)
	if err == nil && line.gives("help") {
		err = showHelp(app, line.path)
	} else if err == nil {
		line.warnOfIdleFlags(stderr)
		app.Writer = line.resultsTo(stdout)
		reportUsageErrors(app.Commands)
		aimAdvice(app.Commands)
		err = app.RunContext(withKeyring(ctx), append([]string{app.Name}, line.args()...))
	}
	if line.streamsJSON(args) {
		return finishStream(ctx, err, line, stdout, app.ErrWriter)
	}
	return finish(ctx, err, line, stdout, app.ErrWriter)
}
