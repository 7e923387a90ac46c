package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/remote"
)

// Command runs a program on the host.
type Command struct {
	Args []string
	// Tries is how often a command that fails for passing reasons is run; 0 means once.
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
	err := env.job(ctx, c.Job, host.Command(c.Args...), c.Tries)
	if _, failed := errors.AsType[*remote.ExitError](err); failed && c.Optional {
		env.Emit(diag.Notice, "going on, as the inventory allows, although "+err.Error())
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

// DownloadPackages fills yum's cache.
type DownloadPackages []string

func (c DownloadPackages) Describe() Description {
	return Description{Action: "download", Target: "packages", Edits: c}
}

func (c DownloadPackages) Apply(ctx context.Context, env *Env) error {
	return env.job(ctx, host.YumJob, host.DownloadPackages(c...), downloadTries)
}

// InstallPackages installs or updates packages, and proves that they are then at the release.
type InstallPackages struct {
	Names []string
	// Version follows each name, as in "-3.10*". Both are empty where any version will do.
	Version, Release string
	// Mend is run if the installation fails.
	Mend []Command
}

func (c InstallPackages) specs() []string {
	specs := make([]string, len(c.Names))
	for i, name := range c.Names {
		specs[i] = name + c.Version
	}
	return specs
}

func (c InstallPackages) Describe() Description {
	return Description{Action: "install", Target: "packages", Edits: c.specs()}
}

func (c InstallPackages) Apply(ctx context.Context, env *Env) error {
	if err := env.job(ctx, host.YumJob, host.InstallPackages(c.specs()...), downloadTries); err != nil {
		for _, mend := range c.Mend {
			err = errors.Join(err, mend.Apply(ctx, env))
		}
		return err
	}
	state, err := host.Observe(ctx, env.Observer.Conns[env.Host.Name], []string{env.Host.NodeUnit()})
	if err != nil {
		return err
	}
	behind := slices.DeleteFunc(slices.Clone(c.Names), func(name string) bool {
		return state.Packages[name].Installed() && (c.Release == "" || state.Packages[name].Is(c.Release))
	})
	if len(behind) > 0 {
		return fmt.Errorf("yum succeeded, but did not bring %s to %s", strings.Join(behind, ", "), cmp.Or(c.Release, "the host"))
	}
	return nil
}

// RemovePackage removes a package and those that depend on it.
type RemovePackage string

func (c RemovePackage) Describe() Description {
	return Description{Action: "uninstall", Target: string(c)}
}

func (c RemovePackage) Apply(ctx context.Context, env *Env) error {
	return env.job(ctx, host.YumJob, host.RemovePackages(string(c)), 1)
}

// PullImages pulls the images that the host lacks.
type PullImages []string

func (c PullImages) Describe() Description {
	return Description{Action: "pull", Target: "images", Edits: c}
}

func (c PullImages) Apply(ctx context.Context, env *Env) error {
	return env.job(ctx, host.PullJob, env.Host.RunsOn().Runtime.Pull(c...), downloadTries)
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
	if !env.Host.HasTargetPackages() {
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
