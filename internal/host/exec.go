package host

import "github.com/okdup/okdup/internal/remote"

// TryExec fails unless the runtime can run a command in the container that has this name in its pod.
func (r Runtime) TryExec(name string) remote.Command {
	command := script("try-exec", "docker", "--filter=label=", name)
	if r == CRIO {
		command = script("try-exec", "crictl", "--label=", name)
	}
	command.ReadOnly = true
	return command
}
