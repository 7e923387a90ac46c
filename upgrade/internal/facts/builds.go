package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
)

// Release is the release of the node's package or image. It is nil if okdup does not know that release.
func (h *Host) Release() *release.Release { return release.Of(h.NodeVersion()) }

// HasPackagesOf reports whether all of a node's packages are of a release.
func (h *Host) HasPackagesOf(r *release.Release) bool {
	return !slices.ContainsFunc(r.NodePackages, func(suffix string) bool { return !h.Package(suffix).Is(r.Name) })
}

// RunningRelease is the newest release that any master has installed or runs. It is nil if none is known.
func (c *Cluster) RunningRelease() (newest *release.Release) {
	for _, h := range c.Where(func(h *Host) bool { return h.Master && h.Readable() }) {
		for _, own := range []*release.Release{h.Release(), release.Of(h.ControlPlane.Version)} {
			if own.After(newest) {
				newest = own
			}
		}
	}
	return newest
}

// LiveTag is the image tag of the first master's API pod, or empty.
func (c *Cluster) LiveTag() string {
	if masters := c.Masters(); len(masters) > 0 {
		return release.TagOf(c.NameOf(masters[0].ControlPlane.Images[APIManifest]))
	}
	return ""
}

// AtBuild reports whether a package is of a build.
func AtBuild(p host.Package, build string) bool {
	return p.Installed() && release.CompareBuilds(p.Build(), build) == 0
}

// KubeletStale reports whether the kubelet runs a program that a package has since replaced.
func (h *Host) KubeletStale() bool { return strings.HasSuffix(h.Program, " (deleted)") }

// APIVersion is the version that a master's API answers as, such as 3.10.45, or empty.
func (h *Host) APIVersion() string { return release.PlainVersion(h.ControlPlane.Version) }

// Build is the build of the node's package.
func (h *Host) Build() string { return h.Package("-node").Build() }

// OldestBuild is the oldest build that any node has, or empty.
func (c *Cluster) OldestBuild() (oldest string) {
	for _, h := range c.Nodes() {
		if oldest == "" || release.CompareBuilds(h.Build(), oldest) < 0 {
			oldest = h.Build()
		}
	}
	return oldest
}

// Builds maps each build of the node's package, or image, to the hosts that have it.
func (c *Cluster) Builds() map[string][]string {
	builds := map[string][]string{}
	for _, h := range c.Nodes() {
		if build := h.nodeBuild(); build != "" {
			builds[build] = append(builds[build], h.Name)
		}
	}
	return builds
}

func (h *Host) nodeBuild() string {
	return cmp.Or(h.Build(), h.NodeVersion())
}

// betweenReleases reports whether the nodes are on their way to the settings' release, from an earlier one with node groups.
func (c *Cluster) betweenReleases() bool {
	own := c.Settings.Release
	if own == release.Default {
		return false
	}
	begun := c.Journal.Open() && release.Of(c.Journal.Opening().From) == own.Previous()
	return begun || slices.ContainsFunc(c.Hosts, func(h *Host) bool { return h.Node && h.Readable() && h.Standing() == Joined && !h.HasPackagesOf(own) })
}
