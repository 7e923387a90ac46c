package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// terminalTurn lets one question at a time use the process's one terminal.
var terminalTurn = make(semaphore, 1)

// terminal asks on the controlling terminal, wherever the standard streams go.
type terminal struct{ device string }

// Terminal returns a Prompter for the operator's terminal, or nil if there is none.
func Terminal() Prompter {
	t := terminal{device: "/dev/tty"}
	tty, err := os.OpenFile(t.device, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	_ = tty.Close()
	return t
}

func (t terminal) Confirm(ctx context.Context, question string) (yes bool, err error) {
	err = t.converse(ctx, func(screen *term.Terminal) error {
		for prompt := question + " (yes/no) "; ; prompt = "Please type yes or no: " {
			screen.SetPrompt(introduce(screen, prompt))
			answer, err := screen.ReadLine()
			if err != nil && !errors.Is(err, term.ErrPasteIndicator) {
				return err
			}
			switch strings.ToLower(strings.TrimSpace(answer)) {
			case "yes", "y":
				yes = true
				return nil
			case "no", "n":
				return nil
			}
		}
	})
	return yes, err
}

func (t terminal) Secret(ctx context.Context, prompt string) (secret string, err error) {
	err = t.converse(ctx, func(screen *term.Terminal) (err error) {
		secret, err = screen.ReadPassword(introduce(screen, prompt))
		return err
	})
	return secret, err
}

// introduce prints all but the last line of a prompt, and returns that one.
func introduce(screen io.Writer, prompt string) string {
	prompt = printable(prompt)
	last := strings.LastIndexByte(prompt, '\n') + 1
	_, _ = io.WriteString(screen, prompt[:last])
	return prompt[last:]
}

// converse lends out the terminal, and restores it however the talk ends.
func (t terminal) converse(ctx context.Context, talk func(*term.Terminal) error) error {
	if err := terminalTurn.acquire(ctx); err != nil {
		return err
	}
	defer terminalTurn.release()
	tty, err := os.OpenFile(t.device, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer tty.Close()
	// File.Fd would make reads blocking, and so deaf to the deadline below.
	raw, err := tty.SyscallConn()
	if err != nil {
		return err
	}
	var fd int
	if err := raw.Control(func(descriptor uintptr) { fd = int(descriptor) }); err != nil {
		return err
	}
	before, err := term.MakeRaw(fd)
	if err != nil {
		return fmt.Errorf("use the terminal: %w", err)
	}
	defer func() { _ = term.Restore(fd, before) }()
	defer context.AfterFunc(ctx, func() { _ = tty.SetReadDeadline(time.Now()) })()

	screen := term.NewTerminal(tty, "")
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = screen.SetSize(width, height)
	}
	if err = talk(screen); err == nil {
		return nil
	}
	_, _ = io.WriteString(tty, "\r\n")
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF): // Ctrl-C or Ctrl-D
		return fmt.Errorf("no answer was given: %w", context.Canceled)
	}
	return err
}
