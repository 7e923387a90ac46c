package host

import (
	"context"

	"github.com/okdup/okdup/internal/remote"
)

// Container names the containers of one name in the pods of a namespace.
type Container struct{ Namespace, Name string }

// Log prints the last lines that the container logged, and those of its run before.
func (r Runtime) Log(c Container) remote.Command {
	return r.look("container-log", source("container-log"), c)
}

// Runs asks the runtime, and not the API, whether such a container is running.
func (r Runtime) Runs(ctx context.Context, conn *remote.Host, c Container) (bool, error) {
	result, err := conn.Run(ctx, r.look("containers", `containers "$@"`, c))
	return len(result.Stdout) > 0, err
}

// End stops the containers of some names in a namespace, and returns once they have ended.
func (r Runtime) End(namespace string, names ...string) remote.Command {
	return remote.Script("end-containers", source("containers")+source("end-containers"), append([]string{r.client(), namespace}, names...)...)
}

func (r Runtime) client() string {
	if r == CRIO {
		return "crictl"
	}
	return "docker"
}

// look is a script that may call the shell function containers.
func (r Runtime) look(name, text string, c Container) remote.Command {
	command := remote.Script(name, source("containers")+text, r.client(), c.Namespace, c.Name)
	command.ReadOnly = true
	return command
}
