package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
)

const (
	exitDone    = 0
	exitFailed  = 1
	exitPending = 2
	exitRefused = 3
)

// exitStatus is the error of a command that has already said everything and only needs its exit code.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// reportUsageErrors makes the library's own complaints, such as a malformed number, usage errors.
func reportUsageErrors(commands []*cli.Command) {
	for _, command := range commands {
		command.HideHelpCommand = true
		command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return usageError(err.Error()) }
		reportUsageErrors(command.Subcommands)
	}
}

// finish says why a command ended and returns the exit code.
func finish(ctx context.Context, err error, line commandLine, stdout, stderr io.Writer) int {
	var (
		status   exitStatus
		usage    usageError
		findings diag.Findings
	)
	switch {
	case err == nil:
		return exitDone
	case errors.As(err, &status):
		return int(status)
	case errors.As(err, &usage):
		report.Sayf(stderr, "okdup: %s\nSee '%s --help'.\n", report.Harmless(err.Error()), line.command())
		return exitRefused
	case errors.As(err, &findings):
		switch {
		case line.value("output") == "json":
			err = report.FindingsJSON(stdout, findings)
		case line.gives("verbose") || !line.hasVerbose:
			err = report.Findings(stderr, findings)
		default:
			err = report.Findings(stderr, report.Brief(findings))
		}
		if err != nil {
			fmt.Fprintln(stderr, "okdup:", err)
		}
		return exitRefused
	case ctx.Err() != nil:
		report.Sayf(stderr, "okdup: interrupted: %s\n", report.Harmless(err.Error()))
	default:
		report.Sayf(stderr, "okdup: %s\n", report.Harmless(err.Error()))
	}
	return exitFailed
}

// finishStream is finish for a stream of JSON lines, whose reader learns of every end from the stream itself.
func finishStream(ctx context.Context, err error, line commandLine, stdout, stderr io.Writer) int {
	var (
		status   exitStatus
		usage    usageError
		findings diag.Findings
	)
	switch {
	case err == nil || errors.As(err, &status):
	case errors.As(err, &usage):
		report.FindingsLine(stdout, diag.Findings{{Check: "usage", Severity: diag.Error, Message: err.Error(), Fix: "see '" + line.command() + " --help'"}})
	case errors.As(err, &findings):
		report.FindingsLine(stdout, findings)
		return exitRefused
	default:
		report.JSONProgress(stdout).End(diag.RunFailed, err.Error())
	}
	return finish(ctx, err, line, stdout, stderr)
}

// pendingChanges is what a command returns when it has shown changes that are not yet made.
func pendingChanges(c *cli.Context) error {
	if c.Bool("detailed-exitcode") {
		return exitStatus(exitPending)
	}
	return nil
}
