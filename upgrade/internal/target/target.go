// Package target is where an operation leads, and the facts as they look from there. It is pure.
package target

import (
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// Target is where an operation leads. A rollback has one too.
type Target struct {
	Goal
	Release *release.Release
	// Leaves is the release that an upgrade between two releases with node groups, or its rollback, comes from. Otherwise it is nil.
	Leaves *release.Release
	// Installs is true if the operation brings packages and images. Otherwise any build of the release may stay.
	Installs bool
	// Exact is true if every image has to be the very one that the target names, and not just of its release.
	Exact bool
	// Packages is the version pattern that a plan shows after a package's name, such as "-3.10*".
	Packages string
	// Build is the build that every host is to get. It is empty if the repositories decide.
	Build string
	// Tag is the images' tag. It is empty if the inventory decides.
	Tag string
	// Renews is true if the images change although their tags may not. Digests then has the names by digest that replace those with a tag.
	Renews  bool
	Digests map[string]string
	// Format stands in for the masters' image format, unless it is empty.
	Format string
	// Priorities has the priority class that some static pods and DaemonSets get, by their place. An empty one is removed.
	Priorities map[string]string
	// Regrouping is nil if the inventory decides the node groups.
	Regrouping *Regrouping
}

// Goal tells how far the hosts have come.
type Goal interface {
	// PackagesArrived, NodeArrived and MasterArrived report whether a part of a host is where the operation takes it.
	PackagesArrived(v *View, h *facts.Host) bool
	NodeArrived(v *View, h *facts.Host) bool
	MasterArrived(v *View, h *facts.Host) bool
	// EtcdArrived reports the same of an etcd member, whether it is on a master or not.
	EtcdArrived(v *View, h *facts.Host) bool
	// AsFound reports whether the host is still as the operation found it, and MastersAsFound whether every master is.
	AsFound(v *View, h *facts.Host) bool
	MastersAsFound(v *View) bool
	// Halfway reports whether the host itself shows an unfinished turn, which the journal may not know of.
	Halfway(h *facts.Host) bool
	// ImageFor is the image that a place should have. stock is the one that the release and the inventory give it.
	ImageFor(place, now, stock string) string
	// Adopts reports whether the operation manages a place's image even though it is not a stock one.
	Adopts(place, now string) bool
	// NodeConfigs lists the configurations that the node starts on in the operation, in order.
	NodeConfigs(v *View, h *facts.Host) []NodeConfig
	// NodeVersion is the version of the node's package after the operation. It is empty if only the repositories know.
	NodeVersion(v *View, h *facts.Host) string
}

// View is the facts, seen from a Target.
type View struct {
	*facts.Cluster
	Target
}

// On returns the View of a cluster from this target.
func (t Target) On(c *facts.Cluster) *View { return &View{Cluster: c, Target: t} }

// HasPackages reports whether a node's packages are where the operation takes them.
func (v *View) HasPackages(h *facts.Host) bool { return v.PackagesArrived(v, h) }

// NodeDone reports whether a node has had its turn.
func (v *View) NodeDone(h *facts.Host) bool { return v.NodeArrived(v, h) }

// MasterDone reports whether a master's API and controllers have had their turn.
func (v *View) MasterDone(h *facts.Host) bool { return v.MasterArrived(v, h) }

// EtcdDone reports whether an etcd member has had its turn.
func (v *View) EtcdDone(h *facts.Host) bool { return v.EtcdArrived(v, h) }

// Done reports whether every role of a host is where the operation takes it.
func (v *View) Done(h *facts.Host) bool {
	return (!h.Node || v.NodeDone(h)) && (!h.Master || v.MasterDone(h)) && (!h.Etcd || v.EtcdDone(h))
}

// Left lists the hosts that are not Done.
func (v *View) Left() []*facts.Host { return v.Where(func(h *facts.Host) bool { return !v.Done(h) }) }

// Untouched reports whether the host is still as the operation found it.
func (v *View) Untouched(h *facts.Host) bool { return v.AsFound(v, h) }

// MastersUntouched reports whether the operation has restarted or changed no master yet.
func (v *View) MastersUntouched() bool { return v.MastersAsFound(v) }

// PartWay reports whether a host was left in the middle of a turn.
func (v *View) PartWay(h *facts.Host) bool {
	return v.Journal.InAnyTurn(h.Name) || h.Readable() && v.Halfway(h)
}

// PackageVersion is the suffix of a package's name that picks the wanted build.
func (v *View) PackageVersion() string {
	if v.Build != "" {
		return release.PackagePattern(v.Build)
	}
	return v.Packages
}

// Package is the name and wanted version of one of the product's packages, such as "-node".
func (v *View) Package(suffix string) string { return v.Settings.Prefix + suffix + v.PackageVersion() }
