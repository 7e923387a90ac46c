package main

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/feature/report"
	"github.com/okdup/okdup/upgrade"
)

// The parser stops at its first fault, and these flags may come after it.
var (
	asksForJSON = regexp.MustCompile(`(^| )(-[a-zA-Z]?o|--?output)[ =]?json( |$)`)
	asksToWatch = regexp.MustCompile(`(^| )(-w|--?watch)( |$)`)
)

// streamsJSON reports whether standard output is promised as one JSON object a line.
func (l commandLine) streamsJSON(args []string) bool {
	typed := strings.Join(args, " ")
	json := l.value("output") == "json" || !l.gives("output") && asksForJSON.MatchString(typed)
	switch l.command() {
	case "okdup apply", "okdup rollback":
		return json
	case "okdup nodes add", "okdup nodes remove", "okdup nodes replace", "okdup nodes maintain", "okdup restore", "okdup certs renew":
		return json && !l.gives("dry-run")
	case "okdup status":
		return json && (l.gives("watch") || asksToWatch.MatchString(typed))
	}
	return false
}

// endStream gives a stream of events its last line.
func endStream(progress report.Progress, outcome *upgrade.Outcome, failure error) {
	events, streams := progress.(*report.EventStream)
	if !streams {
		return
	}
	if a := outcome.Aftermath; a.Any() {
		events.Down = &diag.Down{Etcd: a.Etcd, APIs: a.APIs, Nodes: a.Nodes}
	}
	findings, refused := errors.AsType[diag.Findings](failure)
	switch {
	case refused:
		events.Refuse(findings)
	case errors.Is(failure, errDeclined) && !outcome.Changed:
		events.Refuse(diag.Findings{{Check: "declined", Severity: diag.Error, Message: failure.Error(), Fix: "answer yes, or add --yes"}})
	case failure != nil:
		events.End(diag.RunFailed, failure.Error())
	case outcome.Changed:
		events.End(diag.RunFinished, outcome.Operation)
	default:
		events.End(diag.RunFinished, "nothing to change")
	}
}

// resultsTo keeps a reader that has gone, as head does, from deciding the exit code of a command that outlives it.
func (l commandLine) resultsTo(stdout io.Writer) io.Writer {
	outlives := slices.Contains([]string{"okdup apply", "okdup rollback", "okdup backup", "okdup restore", "okdup certs renew", "okdup lab run"}, l.command()) || strings.HasPrefix(l.command(), "okdup nodes ")
	if !outlives || report.IsTerminal(stdout) {
		return stdout
	}
	return pipe{stdout}
}

type pipe struct{ io.Writer }

func (p pipe) Write(data []byte) (int, error) {
	n, err := p.Writer.Write(data)
	if errors.Is(err, syscall.EPIPE) {
		return len(data), nil
	}
	return n, err
}
