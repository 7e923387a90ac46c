package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
)

// DownloadPackages fetches what some installs need, and tests their signatures and transactions.
type DownloadPackages struct {
	Installs []InstallPackages
	// Removals are the packages that go afterwards. That is tested too.
	Removals []string
}

func (c DownloadPackages) specs() (specs []string) {
	for _, install := range c.Installs {
		specs = append(specs, install.specs()...)
	}
	return specs
}

func (c DownloadPackages) Describe() Description {
	description := Description{Action: "download", Target: "packages"}
	for _, install := range c.Installs {
		description.Edits = append(description.Edits, install.Describe().Edits...)
	}
	return description
}

func (c DownloadPackages) Apply(ctx context.Context, env *Env) error {
	err := env.job(ctx, host.YumJob, host.DownloadPackages(c.specs()...), downloadTries)
	if err != nil || len(c.Removals) == 0 {
		return err
	}
	return env.job(ctx, host.YumJob, host.TryRemovingPackages(c.Removals...), 1)
}

// InstallPackages installs or updates packages, and proves that they are then at the version.
type InstallPackages struct {
	Names []string
	// Followers are packages that require Names at one exact version. yum 3 has to be given them too, or it
	// picks their newest version and takes all the others there with them.
	Followers []string
	// With lists more packages for the same transaction, as yum takes them. yum has to offer them, at any version that fits.
	With []string
	// Version follows each name, as in "-3.10*". It is empty where any version will do.
	Version string
	// Planned, unless it is empty, is shown in a plan in place of Version, which narrows once the first host has picked a build.
	Planned string
	// Fetch is set where no DownloadPackages goes before.
	Fetch bool
	// Mend lists the commands that clean up after a failed installation.
	Mend []Command
}

func (c InstallPackages) withVersion(names []string) []string {
	specs := make([]string, len(names))
	for i, name := range names {
		specs[i] = name + c.Version
	}
	return specs
}

func (c InstallPackages) specs() []string {
	return append(c.withVersion(slices.Concat(c.Names, c.Followers)), c.With...)
}

func (c InstallPackages) Describe() Description {
	c.Version = cmp.Or(c.Planned, c.Version)
	return Description{Action: "install", Target: "packages", Edits: append(c.withVersion(c.Names), c.With...)}
}

func (c InstallPackages) Apply(ctx context.Context, env *Env) error {
	install := host.InstallPackages
	if c.Fetch {
		install = host.FetchAndInstallPackages
	}
	if err := env.job(ctx, host.YumJob, install(c.specs()...), downloadTries); err != nil {
		for _, mend := range c.Mend {
			err = errors.Join(err, mend.Apply(ctx, env))
		}
		return err
	}
	state, err := host.Observe(ctx, env.Observer.Conns[env.Host.Name], []string{env.Host.NodeUnit()})
	if err != nil {
		return err
	}
	var wrong []string
	for _, name := range slices.Concat(c.Names, c.Followers) {
		if installed := state.Packages[name]; !installed.Matches(c.Version) {
			wrong = append(wrong, cmp.Or(installed.Build(), "nothing")+" for "+name+c.Version)
		}
	}
	if len(wrong) > 0 {
		return fmt.Errorf("yum succeeded, but the host has %s", strings.Join(wrong, ", "))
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

// UpdateSystem updates the operating system's packages.
type UpdateSystem struct{ Held []string }

func (c UpdateSystem) Describe() Description {
	return Description{Action: "update", Target: "every package but " + strings.Join(c.Held, " ") + ", and those that yum excludes"}
}

func (c UpdateSystem) Apply(ctx context.Context, env *Env) error {
	return env.job(ctx, host.YumJob, host.UpdateSystem(c.Held), downloadTries)
}
