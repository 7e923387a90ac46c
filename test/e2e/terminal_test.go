//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// answer is what the operator types once the screen shows a prompt.
type answer struct{ prompt, reply string }

// conversation is a command on a terminal.
type conversation struct {
	command  *exec.Cmd
	keyboard *os.File
	screen   string
	answered int
}

func (c *cluster) onTerminal(command *exec.Cmd) *conversation {
	c.t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(c.t, err)
	c.t.Cleanup(func() { keyboard.Close() })
	must(c.t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(c.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(c.t, err)
	command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	err = command.Start()
	terminal.Close()
	must(c.t, err)
	return &conversation{command: command, keyboard: keyboard}
}

// read fails once the command and its children have let go of the terminal.
func (v *conversation) read() bool {
	chunk := make([]byte, 4096)
	n, err := v.keyboard.Read(chunk)
	v.screen += string(chunk[:n])
	return err == nil
}

// shows waits for a prompt, and returns false if the command ends without it.
func (v *conversation) shows(prompt string) bool {
	for !strings.Contains(v.screen[v.answered:], prompt) {
		if !v.read() {
			return false
		}
	}
	return true
}

func (v *conversation) reply(line string) {
	fmt.Fprintln(v.keyboard, line)
	v.answered = len(v.screen)
}

// finish returns the screen and the status.
func (v *conversation) finish() (string, int) {
	for v.read() {
	}
	_ = v.command.Wait() // the status is returned
	return v.screen, v.command.ProcessState.ExitCode()
}

// converse runs a command on a terminal, answers its prompts in order, and returns the screen and its status.
func (c *cluster) converse(command *exec.Cmd, answers []answer) (string, int) {
	c.t.Helper()
	v := c.onTerminal(command)
	for _, a := range answers {
		if !v.shows(a.prompt) {
			c.t.Errorf("the screen never showed %q", a.prompt)
			break
		}
		v.reply(a.reply)
	}
	return v.finish()
}
