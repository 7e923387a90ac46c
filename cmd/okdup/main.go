// Command okdup upgrades an OKD 3.9 cluster to 3.10 and manages its node groups, from an Ansible inventory.
package main

import (
	"context"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/release"
)

// commands lists the commands in the order that help shows them.
func commands() []*cli.Command {
	return []*cli.Command{
		planCommand(),
		applyCommand(),
		verifyCommand(),
		statusCommand(),
		certsCommand(),
		approveCommand(),
		updatesCommand(),
		backupCommand(),
		restoreCommand(),
		rollbackCommand(),
		unlockCommand(),
		nodesCommand(),
		groupsCommand(),
		diffCommand(),
		renderCommand(),
		inventoryCommand(),
		exportCommand(),
		explainCommand(),
		checkCommand(),
		labCommand(),
		versionCommand(),
		manualCommand(),
		completionCommand(),
		completeCommand(),
	}
}

func main() {
	os.Exit(run(untilStopped(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run runs one command line and returns its exit code. Commands write results to c.App.Writer and
// progress to c.App.ErrWriter, and end when c.Context is cancelled.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	app := &cli.App{
		Name:      "okdup",
		Usage:     "upgrade OKD " + release.Oldest.Name + " to " + release.OneOf(release.WithNodeGroups()) + " and manage node groups, from an Ansible inventory",
		UsageText: "okdup COMMAND [flags] [arguments]",
		Commands:  addVaultFlags(commands()),
		Flags:     []cli.Flag{&cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true}},
		Action:    showVersionOrHelp,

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
	if err == nil {
		line.warnOfIdleFlags(stderr)
		app.Writer = line.resultsTo(stdout)
		reportUsageErrors(app.Commands)
		err = app.RunContext(withKeyring(ctx), append([]string{app.Name}, line.args()...))
	}
	if line.streamsJSON(args) {
		return finishStream(ctx, err, line, stdout, stderr)
	}
	return finish(ctx, err, line, stdout, stderr)
}
