package target

import (
	"maps"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// UpgradesCRIO reports whether an upgrade between two releases with node groups has still to replace a node's CRI-O.
func (v *View) UpgradesCRIO(h *facts.Host) bool {
	return v.Leaves != nil && v.Release.After(v.Leaves) && h.CRIO() && h.Packages["cri-o"].Installed() && !h.Packages["cri-o"].Is(v.Release.Kubernetes)
}

// Replaceable are the installed packages that the operation may replace or remove.
func (v *View) Replaceable(h *facts.Host) host.Packages {
	packages := h.OwnPackages()
	if v.UpgradesCRIO(h) {
		maps.Copy(packages, h.Packages.Where(func(name string, _ host.Package) bool { return facts.OfCRIO(name) }))
	}
	return packages
}
