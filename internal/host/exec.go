package host

import "github.com/okdup/okdup/internal/remote"

// TryExec fails unless the runtime can run a command in the container.
func (r Runtime) TryExec(c Container) remote.Command {
	return r.look("try-exec", source("try-exec"), c)
}
