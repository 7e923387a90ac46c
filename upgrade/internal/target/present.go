package target

import (
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Present is the target of an operation that leaves the cluster on the software that it has.
func Present(c *facts.Cluster) Target {
	return Target{Goal: Stay{}, Release: c.Settings.Release, Packages: c.Settings.PackageVersion, Tag: NewerLiveTag(c)}
}

// NewerLiveTag is the masters' tag once an update has taken them past the inventory's, and otherwise empty.
func NewerLiveTag(c *facts.Cluster) string {
	live := c.LiveTag()
	if c.Settings.Release.TagVersion(live) != "" && release.CompareTags(live, c.Settings.Builds.Tag.Value) > 0 {
		return live
	}
	return ""
}

// Stay is the Goal of an operation that installs nothing. Other goals embed it for their defaults.
// Under it no host is Halfway: one that looks odd is unhealthy.
type Stay struct{}

func (Stay) PackagesArrived(v *View, h *facts.Host) bool { return h.HasPackagesOf(v.Release) }
func (Stay) NodeArrived(*View, *facts.Host) bool         { return true }
func (Stay) MasterArrived(*View, *facts.Host) bool       { return true }
func (Stay) EtcdArrived(*View, *facts.Host) bool         { return true }
func (Stay) AsFound(*View, *facts.Host) bool             { return false }
func (Stay) MastersAsFound(*View) bool                   { return false }
func (Stay) Halfway(*facts.Host) bool                    { return false }
func (Stay) ImageFor(_, _, stock string) string          { return stock }
func (Stay) Adopts(string, string) bool                  { return false }
func (Stay) NodeVersion(*View, *facts.Host) string       { return "" }

func (Stay) NodeConfigs(v *View, h *facts.Host) []NodeConfig {
	return []NodeConfig{v.GroupConfig(h)}
}
