package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
)

//go:embed batch.sh
var batchScript string

// batchBytes leaves room under longestLine for quoting.
const batchBytes = 48 << 10

// RunAll runs commands in order until one fails, in one round trip unless they are very many. It returns
// the results of those that are known to have succeeded. Unlike Run, it gives a command all of its Stdin or
// does not start it.
func (h *Host) RunAll(ctx context.Context, commands ...Command) ([]Result, error) {
	for _, command := range commands {
		if err := command.validate(); err != nil {
			return nil, h.refuse("run "+command.String(), err)
		}
	}
	var all []Result
	for len(commands) > 0 {
		n := fitting(commands)
		if h.pool.unbatched && slices.ContainsFunc(commands, func(c Command) bool { return !c.ReadOnly }) {
			n = 1
		}
		results, err := h.runBatch(ctx, commands[:n])
		if all, commands = append(all, results...), commands[n:]; err != nil {
			return all, err
		}
	}
	return all, nil
}

// fitting is how many of the commands one line holds, and at least one.
func fitting(commands []Command) int {
	size := 0
	for i, command := range commands {
		for _, arg := range command.Args {
			size += len(arg) + 3
		}
		if size > batchBytes {
			return max(i, 1)
		}
	}
	return len(commands)
}

func (h *Host) runBatch(ctx context.Context, commands []Command) ([]Result, error) {
	mark := rand.Text()
	batch := Command{
		Args: []string{"/bin/bash", "-c", batchScript, "batch", mark}, ReadOnly: true, SecretOutput: true,
		Label: fmt.Sprintf("a batch of %d commands", len(commands)),
	}
	for _, command := range commands {
		batch.Args = append(append(batch.Args, strconv.Itoa(len(command.Args))), command.Args...)
		batch.Stdin = fmt.Appendf(batch.Stdin, ":%s\n", base64.StdEncoding.EncodeToString(command.Stdin))
		batch.ReadOnly = batch.ReadOnly && command.ReadOnly
	}
	batch.Stdin = append(batch.Stdin, "end\n"...)

	began := time.Now()
	whole, err := h.Run(ctx, batch)
	var results []Result
	for _, command := range commands {
		result, code, rest, ended := cutResult(whole.Stdout, mark)
		if !ended {
			if err == nil {
				err = h.explain(command.String(), errors.New("the host's answer was cut short"))
			}
			h.logRun(began, command, Result{}, outcomeOf(err, ""))
			return results, err
		}
		h.logRun(began, command, result, "exit "+strconv.Itoa(code)+" in that batch")
		if code != 0 {
			return results, h.exitError(command, result, code)
		}
		results, whole.Stdout = append(results, result), rest
	}
	return results, nil
}

// cutResult takes the first command's part off what batch.sh printed.
func cutResult(output []byte, mark string) (result Result, code int, rest []byte, ended bool) {
	result.Stdout, rest, _ = bytes.Cut(output, []byte(mark))
	report, rest, ended := bytes.Cut(rest, []byte(mark))
	status, stderr, _ := bytes.Cut(report, []byte(" "))
	code, err := strconv.Atoi(string(status))
	result.Stderr = stderr
	return result, code, rest, ended && err == nil
}
