package facts

import (
	"cmp"
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// Release is the newest release that any master has begun to run: settings.From, To or Last. It is empty if
// no master could be read.
func (c *Cluster) Release() string {
	masters := c.Where(func(h *Host) bool { return h.Master && h.Readable() })
	for _, release := range []string{settings.Last, settings.To, settings.From} {
		if slices.ContainsFunc(masters, func(h *Host) bool {
			return host.Package{Version: h.NodeVersion()}.Is(release) || IsRelease(h.ControlPlane.Version, release)
		}) {
			return release
		}
	}
	return ""
}

// AtLast reports whether the cluster runs 3.11, where okdup installs nothing and only changes node groups.
func (c *Cluster) AtLast() bool { return c.Settings.Release == settings.Last }

// Release is the one that the host should end up at: settings.To or Last.
func (h *Host) Release() string { return cmp.Or(h.release, settings.To) }

// followRelease has the inventory read for the release that the cluster turns out to run.
func (o *Observer) followRelease(c *Cluster) error {
	release := c.Release()
	if release == "" || (release == settings.Last) == c.AtLast() || o.ReadSettings == nil {
		return nil
	}
	if release != settings.Last {
		release = settings.To
	}
	wanted, err := o.ReadSettings(release)
	if err != nil {
		return err
	}
	o.Settings, c.Settings = wanted, wanted
	for i, h := range c.Hosts {
		h.Host, h.release = wanted.Hosts[i], release
	}
	return nil
}
