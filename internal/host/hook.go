package host

import (
	"context"
	"errors"

	"github.com/okdup/okdup/internal/remote"
)

// RunHook runs an uploaded script. Naming its interpreter works also where /var is mounted noexec.
func RunHook(file, variable, host, node string, interpreter []string) remote.Command {
	command := script("hook", append([]string{file, variable, host, node}, interpreter...)...)
	// With the shell's whole path, the label stands for the arguments too.
	command.Args[0], command.Label = "/bin/bash", "the script"
	return command
}

// HasProgram reports whether the host has a program, given by its path or its name.
func HasProgram(ctx context.Context, conn *remote.Host, program string) (bool, error) {
	command := remote.Script("has-program", `command -v -- "$1"`, program)
	command.ReadOnly = true
	_, err := conn.Run(ctx, command)
	if _, missing := errors.AsType[*remote.ExitError](err); missing {
		return false, nil
	}
	return err == nil, err
}
