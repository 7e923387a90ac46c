package change

import (
	"context"
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// TryNodeConfigs has the release's own programs validate what nodes are about to run on.
type TryNodeConfigs struct {
	Configs []NodeConfig
	// On is the host that runs the programs, or nil if none has them yet.
	On *facts.Host
	// Image holds the programs. It is empty if the host has them installed.
	Image string
}

// NodeConfig is one node-config.yaml, and what a person calls it.
type NodeConfig struct{ Name, Content string }

// Describe is that of a wait, since the trial leaves nothing behind.
func (TryNodeConfigs) Describe() Description {
	return Description{Action: ActionWait, Target: "for OpenShift's own validation to accept each new node configuration"}
}

func (c TryNodeConfigs) Apply(ctx context.Context, env *Env) error {
	if c.On == nil {
		env.Emit(diag.Notice, "no host can run the new release's validation yet, so it waits until the masters' nodes have that release")
		return nil
	}
	for _, config := range c.Configs {
		if _, err := env.Observer.Conns[c.On.Name].Run(ctx, host.TryNodeConfig([]byte(config.Content), c.Image)); err != nil {
			return fmt.Errorf("%s did not pass OpenShift's validation on %s, and no node was given it: %w", config.Name, c.On.Name, err)
		}
	}
	return nil
}
