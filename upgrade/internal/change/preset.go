package change

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

// PresetConfig begins a move while the node's kubelet is stopped. It writes the files itself, since the kubelet
// that starts next is of another release, and may die on the old ones before a sync pod could replace them.
type PresetConfig struct{ MoveNode }

func (c PresetConfig) Describe() Description {
	description := c.MoveNode.Describe()
	description.Target = "the node to the configuration of " + c.Group
	return description
}

func (c PresetConfig) Apply(ctx context.Context, env *Env) error {
	c.noteLabels(env)
	if err := c.begin(ctx, env); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Data)) {
		file, content := path.Join(facts.NodeDir, name), c.Data[name]
		if file == facts.NodeConfig {
			content = env.Host.SyncedContent(content)
		}
		if err := env.overwrite(ctx, file, []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// SettleConfig ends that move, once the node has been proven.
type SettleConfig struct{ MoveNode }

func (c SettleConfig) Describe() Description {
	return Description{Action: "keep", Target: "the node on the configuration of " + c.Group}
}

func (c SettleConfig) Apply(ctx context.Context, env *Env) error { return c.settle(ctx, env) }

// ProveUnchanged is ProveNode for a node that is still at the release which it had.
type ProveUnchanged struct{}

func (ProveUnchanged) Describe() Description {
	return waitFor("until one kubelet has kept the node Ready for three heartbeats")
}

func (ProveUnchanged) Apply(ctx context.Context, env *Env) error {
	p := env.onConfig("", nil)
	p.want.Release = env.Host.Release()
	return env.withNodeLogs(ctx, p.await(ctx))
}
