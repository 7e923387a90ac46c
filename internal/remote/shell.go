package remote

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"io"
	"strconv"
	"time"
)

//go:embed shell.sh
var shellScript string

// shell is root's bash on a host, which runs one batch of commands after another. A batch takes one round trip,
// and spares the host a login shell and sudo.
type shell struct{ *running }

// reply is how one command of a batch ended.
type reply struct {
	Result
	code int
}

// unfinished is the code of a command whose end was not heard. Its reply has what it had printed by then.
const unfinished = -1

func (h *Host) startShell(ctx context.Context, a access) (*shell, error) {
	a.lasting = true
	line := a.commandLine(h.pool.marker, Script("bash", shellScript).Args)
	r, err := h.pool.begin(ctx, h.transport, launch{line: line, terminal: a.terminal}, a.password)
	if err != nil {
		return nil, err
	}
	return &shell{r}, nil
}

// runIn returns the replies up to the first command that fails or is unfinished. It takes the shell over.
func (h *Host) runIn(ctx context.Context, s *shell, commands []Command) (replies []reply, err error) {
	s.harmless.Store(allReadOnly(commands))
	unwatch := context.AfterFunc(ctx, s.abandon)
	replies, err = s.converse(commands)
	if err != nil {
		err = s.whyEnded(err)
	}
	if unwatch() && err == nil {
		s.harmless.Store(false)
		h.transport.keepShell(s)
		return replies, nil
	}
	s.abandon()
	if err != nil && ctx.Err() != nil {
		return replies, context.Cause(ctx)
	}
	return replies, err
}

func (s *shell) converse(commands []Command) (replies []reply, _ error) {
	mark := rand.Text()
	if _, err := s.stdin.Write(encodeBatch(mark, commands)); err != nil {
		return []reply{{code: unfinished}}, err
	}
	for range commands {
		r, err := readReply(s.output, mark)
		if err != nil {
			return append(replies, reply{r.Result, unfinished}), err
		}
		if replies = append(replies, r); r.code != 0 {
			break
		}
	}
	return replies, nil
}

const dismissalWait = 10 * time.Second

// dismiss ends an idle shell in the background. Its session counts until the host has ended it too.
func (s *shell) dismiss() {
	go func() {
		defer s.abandon()
		defer time.AfterFunc(dismissalWait, s.abandon).Stop()
		_, _ = io.WriteString(s.stdin, "\n") // wait also ends with a broken connection
		_, _ = s.wait()
	}()
}

// whyEnded explains a failure to converse.
func (s *shell) whyEnded(failure error) error {
	if errors.Is(failure, errGarbled) {
		return lostConnection(failure, true)
	}
	if _, err := s.wait(); err != nil {
		return err
	}
	return lostConnection(errors.New("the shell on the host has ended"), true)
}

// encodeBatch is the line that shell.sh reads.
func encodeBatch(mark string, commands []Command) []byte {
	size := len(mark)
	for _, command := range commands {
		size += command.size()
	}
	// The rest is room for quotes and escapes.
	line := append(make([]byte, 0, size+size/4+64), mark...)
	for _, command := range commands {
		// A word cannot hold NUL, so the input keeps its escapes until printf reads it.
		line = append(appendEscaped(append(line, " '"...), string(command.Stdin)), "' "...)
		line = strconv.AppendInt(line, int64(len(command.Args)), 10)
		for _, arg := range command.Args {
			line = append(appendEscaped(append(line, " $'"...), arg), '\'')
		}
	}
	return append(line, "\t\n"...)
}

// appendEscaped leaves only printable ASCII and no quote, as both $'...' and printf's %b read it.
func appendEscaped(line []byte, text string) []byte {
	const digits = "0123456789abcdef"
	for _, b := range []byte(text) {
		if b >= ' ' && b <= '~' && b != '\'' && b != '\\' {
			line = append(line, b)
		} else {
			line = append(line, '\\', 'x', digits[b>>4], digits[b&15])
		}
	}
	return line
}

var errGarbled = errors.New("the host's answer is garbled")

// readReply takes one command's part off what shell.sh prints.
func readReply(output *bufio.Reader, mark string) (r reply, err error) {
	if r.Stdout, err = readToMark(output, mark); err != nil {
		return r, err
	}
	report, err := readToMark(output, mark)
	if err != nil {
		return r, err
	}
	status, stderr, _ := bytes.Cut(report, []byte(" "))
	r.Stderr = stderr
	if r.code, err = strconv.Atoi(string(status)); err != nil {
		return r, errGarbled
	}
	return r, nil
}

// readToMark returns what comes before the next mark that ends a line.
func readToMark(output *bufio.Reader, mark string) ([]byte, error) {
	var text bytes.Buffer
	end := []byte(mark + "\n")
	for {
		line, err := output.ReadSlice('\n')
		text.Write(line)
		if before, found := bytes.CutSuffix(text.Bytes(), end); found {
			return before, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return text.Bytes(), io.ErrUnexpectedEOF
		}
	}
}
