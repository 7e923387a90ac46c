package remote

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"
)

// Run runs a command as root, with LC_ALL=C and a standard PATH. If it exits
// with a code other than 0, the error is an *ExitError and the Result is still
// filled. If the host cannot be reached, the error is a *ConnectionError.
//
// When ctx ends, Run returns at once, but a command that is not ReadOnly is
// left to finish on the host.
func (h *Host) Run(ctx context.Context, command Command) (result Result, err error) {
	if err := command.validate(); err != nil {
		return Result{}, h.refuse("run "+command.String(), err)
	}
	if command.ReadOnly {
		return h.run(ctx, command, h.pool.timing.read)
	}
	err = h.change(ctx, "run "+command.String(), func() (err error) {
		result, err = h.run(ctx, command, h.pool.timing.write)
		return err
	})
	return result, err
}

func (h *Host) run(ctx context.Context, command Command, limit time.Duration) (Result, error) {
	ctx, done := h.pool.bound(ctx, limit)
	defer done()

	var result Result
	var code int
	err := h.persist(ctx, func() bool { return command.ReadOnly }, func() (err error) {
		began := time.Now()
		result, code, err = h.runOnce(ctx, command)
		h.logRun(began, command, result, outcomeOf(err, "exit "+strconv.Itoa(code)))
		return err
	})
	if err != nil {
		return result, h.explain(command.String(), err)
	}
	if code != 0 {
		return result, h.exitError(command, result, code)
	}
	return result, nil
}

func (h *Host) logRun(began time.Time, command Command, result Result, outcome string) {
	if command.SecretOutput {
		result.Stdout = nil
	}
	h.pool.log.write(entry{began, h.Name(), "run " + command.String(), outcome, result.Stdout, result.Stderr})
}

func (h *Host) exitError(command Command, result Result, code int) error {
	secrets := h.pool.options.Redactor
	exit := &ExitError{Host: h.Name(), Command: secrets.Redact(command.String()), Code: code, Stderr: secrets.RedactOutput(string(result.Stderr))}
	if !command.SecretOutput {
		exit.Stdout = secrets.RedactOutput(string(result.Stdout))
	}
	return exit
}

// longestLine is Linux's limit for one argument, which the line is to the shell.
const longestLine = 128<<10 - 1

func (h *Host) runOnce(ctx context.Context, command Command) (Result, int, error) {
	a, err := h.rootAccess(ctx)
	if err != nil {
		return Result{}, 0, err
	}
	a.lasting = !command.ReadOnly
	line := a.commandLine(h.pool.marker, command.Args, len(command.Stdin))
	if len(line) > longestLine {
		return Result{}, 0, fmt.Errorf("the command line has %d bytes, and a host takes %d; pass the data on standard input", len(line), longestLine)
	}
	result, code, err := h.execute(ctx, a, line, command)
	return result, code, h.diagnose(a, err)
}

// execute runs the wrapped line of a command to its end.
func (h *Host) execute(ctx context.Context, a access, line string, command Command) (Result, int, error) {
	r, err := h.pool.begin(ctx, h.transport, launch{line: line, terminal: a.terminal, harmless: command.ReadOnly}, a.password)
	if err != nil {
		return Result{}, 0, err
	}
	defer r.abandon()
	defer context.AfterFunc(ctx, r.abandon)()
	go func() {
		// A command need not read its input, so errors here mean nothing.
		_, _ = r.stdin.Write(command.Stdin)
		if !a.terminal {
			_ = r.stdin.Close()
		}
	}()
	stdout, _ := io.ReadAll(r.output) // wait reports a broken connection
	result := Result{Stdout: stdout, Stderr: r.errorOutput()}
	code, err := r.wait()
	switch {
	case err != nil && ctx.Err() != nil:
		return result, 0, context.Cause(ctx)
	case err == nil && a.terminal:
		return splitTerminalOutput(stdout, h.pool.marker)
	}
	return result, code, err
}

// splitTerminalOutput takes apart what terminalWrapper printed.
func splitTerminalOutput(output []byte, m marker) (Result, int, error) {
	stdout, encoded, _ := bytes.Cut(output, []byte(m.stderr()))
	encoded, whole := bytes.CutSuffix(encoded, []byte(".\n"))
	rest, err := base64.StdEncoding.AppendDecode(nil, encoded)
	if space := bytes.LastIndexByte(rest, ' '); whole && err == nil && space >= 0 {
		if code, err := strconv.Atoi(string(rest[space+1:])); err == nil {
			return Result{Stdout: stdout, Stderr: rest[:space]}, code, nil
		}
	}
	return Result{Stdout: stdout}, 0, lostConnection(errors.New("the terminal closed before the command's exit code came"), true)
}

// refuse logs and returns the reason why an action was not even tried.
func (h *Host) refuse(action string, reason error) error {
	h.pool.log.write(entry{began: time.Now(), host: h.Name(), action: action, outcome: "refused: " + reason.Error()})
	return h.explain(action, reason)
}

// explain readies an error for the caller: it names the host and hides secrets.
func (h *Host) explain(action string, err error) error {
	redact := h.pool.options.Redactor.Redact
	e := asConnectionError(err)
	if e == nil {
		return &redactedError{redact(fmt.Sprintf("%s: %s: %v", h.Name(), action, err)), err}
	}
	named := *e
	if e.MayHaveRun {
		named.Cause += fmt.Sprintf(" during %s, which may or may not have finished", action)
	}
	named.Host, named.Cause, named.Fix = h.Name(), redact(named.Cause), redact(named.Fix)
	return &named
}
