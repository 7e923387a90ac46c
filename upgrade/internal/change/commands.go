package change

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/upgrade/internal/observe"
)

// Command runs a program on the host.
type Command struct {
	Args []string
	// Tries is the most times that a failing command is run; 0 means once.
	Tries int
	// Optional turns a failure into a notice.
	Optional bool
	// Job is the unit that a long command runs as, or empty.
	Job string
}

// Exec is a Command that is run once and must succeed.
func Exec(args ...string) Command { return Command{Args: args} }

func (c Command) Describe() Description {
	return Description{Action: "run", Target: host.Command(c.Args...).String()}
}

func (c Command) Apply(ctx context.Context, env *Env) error {
	return env.tolerate(env.job(ctx, c.Job, observe.Command(env.Host, c.Args...), c.Tries), c.Optional)
}

// tolerate turns the failure of an optional command into a notice.
func (e *Env) tolerate(err error, optional bool) error {
	if _, failed := errors.AsType[*remote.ExitError](err); failed && optional {
		e.Emit(diag.Notice, "going on, as the inventory allows, although "+err.Error())
		return nil
	}
	return err
}

// Unit has systemd do something to a unit, and shows the unit's log if that fails.
type Unit struct {
	Verb, Name string
	// Background returns without waiting for the unit to report that it is ready.
	Background bool
}

func (c Unit) Describe() Description { return Description{Action: c.Verb, Target: c.Name} }

func (c Unit) Apply(ctx context.Context, env *Env) error {
	return env.withLog(ctx, env.run(ctx, c.command(), 1), host.UnitLog(c.Name))
}

func (c Unit) command() remote.Command {
	args := []string{"systemctl", c.Verb, c.Name}
	if c.Background {
		args = slices.Insert(args, 1, "--no-block")
	}
	return host.Command(args...)
}

// Mirrors and registries drop requests now and then.
const downloadTries = 3

// PullImages pulls the images that the host lacks.
type PullImages []string

func (c PullImages) Describe() Description {
	return Description{Action: "pull", Target: "images", Edits: c}
}

func (c PullImages) Apply(ctx context.Context, env *Env) error {
	return env.job(ctx, host.PullJob, env.Host.RunsOn().Runtime.Pull(c...), downloadTries)
}

// PullIntoDocker is PullImages for Docker, whatever runs the host's pods.
type PullIntoDocker struct{ PullImages }

func (c PullIntoDocker) Apply(ctx context.Context, env *Env) error {
	return env.job(ctx, host.PullJob, host.Docker.Pull(c.PullImages...), downloadTries)
}

// RefreshImages is PullImages, but pulls a tag again that the host has: it may have moved since.
type RefreshImages []string

func (c RefreshImages) Describe() Description { return PullImages(c).Describe() }

func (c RefreshImages) Apply(ctx context.Context, env *Env) error {
	pods := env.Cluster.API.Placement.PodsOn(env.nodeName())
	var fresh, kept []string
	for _, image := range c {
		// A container that restarted would change its image outside the host's turn.
		inUse := slices.ContainsFunc(pods, func(pod *kube.Pod) bool { return pod.Spec.Image() == image })
		if inUse || !release.ByTag(image) {
			kept = append(kept, image)
		} else {
			fresh = append(fresh, image)
		}
	}
	if len(kept) > 0 {
		if err := PullImages(kept).Apply(ctx, env); err != nil || len(fresh) == 0 {
			return err
		}
	}
	return env.job(ctx, host.PullJob, env.Host.RunsOn().Runtime.Refresh(fresh...), downloadTries)
}

// PullBuildImages pulls images whose ${version} is that of a package, which only the repository knows.
type PullBuildImages struct {
	Package string
	Formats []string
}

func (c PullBuildImages) Describe() Description {
	return Description{Action: "pull", Target: "images of the packages' own version", Edits: c.Formats}
}

func (c PullBuildImages) Apply(ctx context.Context, env *Env) (err error) {
	version := env.Host.Package("-node").Version
	if !env.Host.HasPackagesOf(env.Cluster.Release) {
		if version, err = host.OfferedVersion(ctx, env.Observer.Conns[env.Host.Name], c.Package); err != nil {
			return err
		}
	}
	images := make(PullImages, len(c.Formats))
	for i, format := range c.Formats {
		images[i] = strings.ReplaceAll(format, "${version}", "v"+version)
	}
	return images.Apply(ctx, env)
}
