package remote

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// Run runs a command as root, with LC_ALL=C and a standard PATH. If it exits
// with a code other than 0, the error is an *ExitError and the Result is still
// filled. If the host cannot be reached, the error is a *ConnectionError.
//
// When ctx ends, Run returns at once, but a command that is not ReadOnly is
// left to finish on the host.
func (h *Host) Run(ctx context.Context, command Command) (Result, error) {
	replies, err := h.runBatch(ctx, []Command{command})
	if len(replies) == 0 {
		return Result{}, err
	}
	return replies[0].Result, err
}

// RunAll runs commands in order until one fails, in one round trip. It returns the results of those that are
// known to have succeeded.
func (h *Host) RunAll(ctx context.Context, commands ...Command) (results []Result, _ error) {
	size := len(commands)
	if h.pool.unbatched && !allReadOnly(commands) {
		size = 1
	}
	for batch := range slices.Chunk(commands, max(size, 1)) {
		replies, err := h.runBatch(ctx, batch)
		for _, r := range replies {
			if r.code == 0 {
				results = append(results, r.Result)
			}
		}
		if err != nil {
			return results, err
		}
	}
	return results, nil
}

func (h *Host) runBatch(ctx context.Context, commands []Command) (replies []reply, err error) {
	for _, command := range commands {
		if err := command.validate(); err != nil {
			return nil, h.refuse("run "+command.String(), err)
		}
	}
	if allReadOnly(commands) {
		return h.run(ctx, commands, h.pool.timing.read)
	}
	err = h.change(ctx, func() string { return "run " + nameOf(commands) }, func() (err error) {
		replies, err = h.run(ctx, commands, h.pool.timing.write)
		return err
	})
	return replies, err
}

func (h *Host) run(ctx context.Context, commands []Command, limit time.Duration) (replies []reply, _ error) {
	ctx, done := h.pool.bound(ctx, limit)
	defer done()
	err := h.persist(ctx, func() bool { return allReadOnly(commands) }, func() (err error) {
		began := time.Now()
		replies, err = h.runOnce(ctx, commands)
		h.logBatch(began, commands, replies, err)
		return err
	})
	if err != nil {
		return replies, h.explain(nameOf(commands), err)
	}
	if last := len(replies) - 1; replies[last].code != 0 {
		return replies, h.exitError(commands[last], replies[last])
	}
	return replies, nil
}

func (h *Host) runOnce(ctx context.Context, commands []Command) ([]reply, error) {
	a, err := h.rootAccess(ctx)
	if err != nil {
		return nil, err
	}
	sh := h.transport.takeShell()
	// A change that is sent into a connection which has dropped unnoticed could not be repeated.
	if sh != nil && !allReadOnly(commands) && !sh.answers(ctx) {
		sh.abandon()
		sh = nil
	}
	if sh == nil {
		if sh, err = h.startShell(ctx, a); err != nil {
			return nil, nothingSent(h.diagnose(a, err))
		}
	}
	return h.runIn(ctx, sh, commands)
}

func (h *Host) logBatch(began time.Time, commands []Command, replies []reply, err error) {
	var entries []entry
	where := ""
	if len(commands) > 1 {
		where = " in that batch"
		entries = append(entries, entry{began: began, host: h.Name(), action: "run " + nameOf(commands), outcome: outcomeOf(err, "answered")})
	}
	if len(replies) == 0 {
		replies = []reply{{code: unfinished}}
	}
	for i, r := range replies {
		outcome := "exit " + strconv.Itoa(r.code)
		if r.code == unfinished {
			outcome = outcomeOf(err, "")
		}
		entries = append(entries, h.entryFor(began, commands[i], r.Result, outcome+where))
	}
	h.pool.log.write(entries...)
}

func (h *Host) entryFor(began time.Time, command Command, result Result, outcome string) entry {
	if command.SecretOutput {
		result.Stdout = nil
	}
	return entry{began, h.Name(), "run " + command.String(), outcome, result.Stdout, result.Stderr}
}

func (h *Host) exitError(command Command, r reply) error {
	secrets := h.pool.options.Redactor
	exit := &ExitError{Host: h.Name(), Command: secrets.Redact(command.String()), Code: r.code, Stderr: secrets.RedactOutput(string(r.Stderr))}
	if !command.SecretOutput {
		exit.Stdout = secrets.RedactOutput(string(r.Stdout))
	}
	return exit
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
