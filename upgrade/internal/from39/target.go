package from39

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/target"
)

// Target is a cluster whose hosts all have 3.10's form. Once a master has that release's packages, the other hosts get its build.
func Target(c *facts.Cluster) target.Target {
	t := target.Target{Release: release.V310, Installs: true, Packages: c.Settings.PackageVersion, Build: mastersBuild(c)}
	if t.Build != "" && !buildPackage(t.Build).Matches(t.Packages) {
		t.Packages = release.PackagePattern(t.Build)
	}
	unconverted := slices.ContainsFunc(c.Masters(), func(h *facts.Host) bool { return !h.Converted() })
	// Only workers are left, of an upgrade that was finished before or whose masters another tool converted.
	late := c.Journal.WasClosed() || !unconverted && !slices.Contains(c.Journal.Begun(), masterPodsID)
	if late {
		t.Tag = target.NewerLiveTag(c)
	}
	t.Goal = conversion{late: late}
	return t
}

// mastersBuild is empty if no master has 3.10's packages, or the inventory pins a newer build.
func mastersBuild(c *facts.Cluster) string {
	for _, h := range c.Masters() {
		if h.HasPackagesOf(release.V310) && release.CompareBuilds(c.Settings.Builds.Package.Value, h.Build()) <= 0 {
			return h.Build()
		}
	}
	return ""
}

func buildPackage(build string) host.Package {
	version, rpmRelease, _ := strings.Cut(build, "-")
	return host.Package{Version: version, Release: rpmRelease}
}

// conversion is the upgrade's Goal. It judges by the hosts alone, so it also counts what openshift-ansible has converted.
type conversion struct {
	target.Stay
	late bool
}

func (conversion) NodeArrived(_ *target.View, h *facts.Host) bool   { return h.NodeConverted() }
func (conversion) MasterArrived(_ *target.View, h *facts.Host) bool { return h.MasterConverted() }
func (conversion) AsFound(_ *target.View, h *facts.Host) bool       { return Untouched(h) }

// etcd on a host of its own stays a service.
func (conversion) EtcdArrived(_ *target.View, h *facts.Host) bool {
	return !h.Master || h.EtcdConverted()
}

func (conversion) MastersAsFound(v *target.View) bool {
	return !slices.ContainsFunc(v.Masters(), func(h *facts.Host) bool { return !Untouched(h) || v.Journal.EverInTurn(h.Name) })
}

func (g conversion) Halfway(h *facts.Host) bool {
	return h.NodeHalfway() || !g.late && (etcdHalfway(h) || masterHalfway(h))
}

func (conversion) NodeConfigs(v *target.View, h *facts.Host) []target.NodeConfig {
	if h.NodeConverted() {
		return []target.NodeConfig{v.GroupConfig(h)}
	}
	// Only the kubelet reads the bootstrap copy.
	return []target.NodeConfig{{Content: string(h.Files[h.Kubelet.ConfigPath].Content), Prefix: "kubeletArguments."}, v.GroupConfig(h)}
}
