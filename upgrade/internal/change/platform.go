package change

import (
	"context"
	"errors"
	"fmt"

	"github.com/okdup/okdup/diag"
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

// ConfirmImages asks the registries for images, without pulling them.
type ConfirmImages []string

func (c ConfirmImages) Describe() Description {
	return Description{Action: ActionWait, Target: "for the registry to confirm that it has the images", Edits: c}
}

func (c ConfirmImages) Apply(ctx context.Context, env *Env) error {
	refused, err := host.AskRegistries(ctx, env.Observer.Conns[env.Host.Name], c)
	if errors.Is(err, host.ErrNoSkopeo) {
		env.Emit(diag.Notice, "the host has no skopeo, so its registry is first asked for the images while the node is down")
		return nil
	}
	for _, image := range c {
		if reason, is := refused[image]; is && !host.MayStillPull(image, reason) {
			return fmt.Errorf("the host cannot get %s: %s", image, reason)
		}
	}
	return err
}
