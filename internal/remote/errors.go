package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

var (
	// ErrReadOnly refuses a change that is asked for before AllowWrites.
	ErrReadOnly = errors.New("changes are not allowed while okdup is only reading")
	// ErrClosed ends work on a pool that has been closed.
	ErrClosed = errors.New("the connections have been closed")
)

// ExitError is a command that ran and failed. Its text is redacted.
type ExitError struct {
	Host, Command string
	// Code is 128 plus the signal's number for a command that was killed.
	Code int
	// Stdout is empty for a command with SecretOutput.
	Stdout, Stderr string
}

func (e *ExitError) Error() string {
	text := fmt.Sprintf("%s: %s exited with code %d", e.Host, e.Command, e.Code)
	// Some programs, such as oc, give the cause on standard output.
	if said := strings.TrimSpace(lastLines(e.Stdout, 10) + "\n" + lastLines(e.Stderr, 10)); said != "" {
		text += ": " + said
	}
	return text
}

// Problem is the kind of a ConnectionError.
type Problem string

// Only Unreachable and Lost can pass without the operator's help.
const (
	Unreachable Problem = "cannot connect"
	Lost        Problem = "connection lost"
	BadSettings Problem = "bad connection settings"
	BadHostKey  Problem = "host key refused"
	BadLogin    Problem = "login failed"
	NotRoot     Problem = "cannot become root"
)

// ConnectionError is a failure to reach root on a host, as opposed to the
// failure of a command there. Its text is redacted.
type ConnectionError struct {
	Host    string
	Problem Problem
	Cause   string
	// Fix tells the operator what to do.
	Fix string
	// MayHaveRun is set when a command was sent and its outcome is unknown.
	MayHaveRun bool

	// transient marks a failure that another try may well not meet.
	transient bool
}

func (e *ConnectionError) Error() string {
	if e.Host == "" { // still inside the package, on its way to the log
		return fmt.Sprintf("%s: %s", e.Problem, e.Cause)
	}
	return fmt.Sprintf("%s: %s: %s; %s", e.Host, e.Problem, e.Cause, e.Fix)
}

// permanent reports whether trying again is pointless. With a wrong password
// it is also harmful, because it locks the account.
func (e *ConnectionError) permanent() bool {
	return e.Problem != Unreachable && e.Problem != Lost
}

func failure(problem Problem, fix, format string, args ...any) *ConnectionError {
	return &ConnectionError{Problem: problem, Cause: fmt.Sprintf(format, args...), Fix: fix}
}

func lostConnection(cause error, mayHaveRun bool) *ConnectionError {
	e := failure(Lost, "check the host and the network, then run okdup again", "%v", cause)
	e.MayHaveRun, e.transient = mayHaveRun, true
	return e
}

// nothingSent marks a failure that came before the caller's command was sent, whatever else may have run.
func nothingSent(err error) error {
	if e := asConnectionError(err); e != nil && e.MayHaveRun {
		e.MayHaveRun = false
	}
	return err
}

func asConnectionError(err error) *ConnectionError {
	e, _ := errors.AsType[*ConnectionError](err)
	return e
}

// timeoutError ends work that outlasts the package's own limit.
type timeoutError time.Duration

func (e timeoutError) Error() string { return "not finished after " + time.Duration(e).String() }
func (e timeoutError) Unwrap() error { return context.DeadlineExceeded }

// redactedError shows a cleaned text and keeps the cause for errors.Is.
type redactedError struct {
	text  string
	cause error
}

func (e *redactedError) Error() string { return e.text }
func (e *redactedError) Unwrap() error { return e.cause }

// lastLines returns the end of a program's output, where the reason for a
// failure usually is.
func lastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), "\n")
	return printable(strings.Join(lines[max(0, len(lines)-count):], "\n"))
}

// Silent reports whether the host gave no answer at all.
func (e *ConnectionError) Silent() bool { return e.Problem == Unreachable }
