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

// converse runs a command on a terminal, answers its prompts in order, and returns the screen and its status.
func (c *cluster) converse(command *exec.Cmd, answers []answer) (string, int) {
	c.t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(c.t, err)
	defer keyboard.Close()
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

	screen, answered := "", 0
	// Reading fails once the command and its children have let go of the terminal.
	for chunk := make([]byte, 4096); err == nil; {
		var n int
		n, err = keyboard.Read(chunk)
		screen += string(chunk[:max(n, 0)])
		if len(answers) > 0 && strings.Contains(screen[answered:], answers[0].prompt) {
			fmt.Fprintln(keyboard, answers[0].reply)
			answers, answered = answers[1:], len(screen)
		}
	}
	_ = command.Wait() // the status is returned
	if len(answers) > 0 {
		c.t.Errorf("the screen never showed %q", answers[0].prompt)
	}
	return screen, command.ProcessState.ExitCode()
}
