package change

import (
	"context"

	"github.com/okdup/okdup/internal/host"
)

// WipeCRIO ends the containers of a stopped CRI-O, and deletes its images.
type WipeCRIO struct{}

func (WipeCRIO) Describe() Description {
	return Description{Action: "delete", Target: "CRI-O's containers and images, in /var/lib/containers/storage"}
}

func (WipeCRIO) Apply(ctx context.Context, env *Env) error {
	// A mount stays busy for a moment after its container is killed.
	const tries = 4
	return env.run(ctx, host.WipeCRIO(), tries)
}
