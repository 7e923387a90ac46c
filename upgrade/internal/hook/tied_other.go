//go:build !linux

package hook

import "os/exec"

func runTied(command *exec.Cmd) error { return command.Run() }
