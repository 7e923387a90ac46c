package change

import (
	"context"

	"github.com/okdup/okdup/internal/host"
)

// DropCPUState removes the CPU manager's state file, unless it is of this policy.
type DropCPUState struct{ File, Policy string }

func (c DropCPUState) Describe() Description {
	return Description{Action: "remove", Target: c.File + ", unless it is of the policy " + c.Policy}
}

func (c DropCPUState) Apply(ctx context.Context, env *Env) error {
	return env.run(ctx, host.DropCPUState(c.File, c.Policy), 1)
}
