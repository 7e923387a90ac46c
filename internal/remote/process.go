package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// transport is a way to a host: an SSH connection, or the local machine.
type transport interface {
	start(ctx context.Context, l launch) (*process, error)
	dial(ctx context.Context, network, address string) (net.Conn, error)
	// keepShell takes over a shell that has answered its batch. takeShell returns such a one, or nil.
	keepShell(*shell)
	takeShell() *shell
}

// launch asks a transport for a process.
type launch struct {
	line      string // for the login shell
	subsystem string // in place of line
	terminal  bool
	// harmless lets the process be killed when it is abandoned. Others are
	// left to finish: half a package transaction is worse than a whole one.
	harmless bool
}

// process is a started command line.
type process struct {
	stdin          io.WriteCloser
	stdout, stderr io.Reader
	// wait returns the exit code, once the output has been read.
	wait func() (int, error)
	// abandon ends all reads, writes and waits at once. It must be called,
	// and may be called again.
	abandon func()
	// harmless is the launch's at first. For a shell it changes with each batch.
	harmless atomic.Bool

	// Only a process over SSH has these.
	alive    func() bool
	endLease func()
	// answers takes a round trip to be sure of what alive only presumes.
	answers func(context.Context) bool
}

// running is a process whose wrapper has announced the command.
type running struct {
	*process
	output *bufio.Reader // standard output, from the command's first byte
	// errorOutput waits for the end of standard error and returns the command's part.
	errorOutput func() []byte
}

var (
	errWrongPassword = errors.New("sudo asked for the password again")
	errSlowStart     = errors.New("the command did not start in time")
)

// notStartedError is a login shell or sudo that never reached the command.
type notStartedError struct {
	said   string
	reason error
}

func (e *notStartedError) Error() string {
	if e.said == "" {
		return e.reason.Error()
	}
	return fmt.Sprintf("%v: %q", e.reason, e.said)
}

func (e *notStartedError) Unwrap() error { return e.reason }

// begin starts a wrapped command line and waits for its marker. The password
// is sent only when sudo asks, and input only after the marker, so neither can
// be taken for the other. The caller abandons the result, also when ctx ends.
func (p *Pool) begin(ctx context.Context, t transport, l launch, password string) (*running, error) {
	proc, err := t.start(ctx, l)
	if err != nil {
		return nil, err
	}
	starting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer time.AfterFunc(p.timing.start, func() { giveUp(errSlowStart) }).Stop()
	keep := context.AfterFunc(starting, proc.abandon)

	var asked atomic.Bool
	answer := func() {
		if asked.Swap(true) {
			giveUp(errWrongPassword)
			return
		}
		_, _ = io.WriteString(proc.stdin, password+"\n") // a failure shows as a missing marker
	}
	var stderrNoise []byte
	var stderr bytes.Buffer
	var reading sync.WaitGroup
	reading.Go(func() {
		r := bufio.NewReaderSize(proc.stderr, 256)
		stderrNoise, _ = skipTo(r, p.marker.stderr(), p.marker.prompt(), answer)
		_, _ = stderr.ReadFrom(r) // wait reports a broken connection
	})
	output := bufio.NewReader(proc.stdout)
	noise, found := skipTo(output, p.marker.stdout(), p.marker.prompt(), answer)
	if found && keep() {
		return &running{proc, output, func() []byte { reading.Wait(); return stderr.Bytes() }}, nil
	}

	reading.Wait()
	code, err := proc.wait()
	proc.abandon()
	said := lastLines(p.options.Redactor.Redact(string(noise)+string(stderrNoise)), 5)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case starting.Err() != nil:
		return nil, &notStartedError{said, context.Cause(starting)}
	case err != nil:
		return nil, err
	}
	return nil, &notStartedError{said, fmt.Errorf("exit code %d before the command started", code)}
}

// skipTo reads up to and including mark, calling answer at each prompt. It
// returns the end of what else it met.
func skipTo(r io.ByteReader, mark, prompt string, answer func()) (noise []byte, found bool) {
	const kept = 4096
	markBytes, promptBytes := []byte(mark), []byte(prompt)
	for {
		b, err := r.ReadByte()
		if err != nil {
			return noise, false
		}
		if len(noise) == 2*kept {
			noise = append(noise[:0], noise[kept:]...)
		}
		noise = append(noise, b)
		if before, ok := bytes.CutSuffix(noise, markBytes); ok {
			return before, true
		}
		if before, ok := bytes.CutSuffix(noise, promptBytes); ok {
			noise = before
			answer()
		}
	}
}
