package change

import (
	"context"
	"fmt"
)

// AwaitExec waits until the host's runtime has run a command in the sync pod, which every converted node has.
type AwaitExec struct{}

func (AwaitExec) Describe() Description {
	return waitFor("until the container runtime has shown that it can run etcd's probe")
}

func (AwaitExec) Apply(ctx context.Context, env *Env) error {
	runtime := env.Host.RunsOn().Runtime
	return env.Await(ctx, func(ctx context.Context) error {
		if _, err := env.Observer.Conns[env.Host.Name].Run(ctx, runtime.TryExec(syncPod)); err != nil {
			return fmt.Errorf("etcd stays a service while %s runs no command in a container, since the kubelet would kill its pod: %w", runtime, err)
		}
		return nil
	})
}
