package hook

import (
	"os/exec"
	"runtime"
	"syscall"
)

// runTied runs a command that ends with okdup, so that it cannot overlap with the next run's.
func runTied(command *exec.Cmd) error {
	// The signal follows the thread that started the command.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	return command.Run()
}
