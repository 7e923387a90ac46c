package from39

import (
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// sharedStorage refuses to empty CRI-O's storage where other programs keep there what no registry may have.
func sharedStorage(c *checks.Checker, h *facts.Host) {
	for _, program := range []string{"podman", "buildah"} {
		if h.Packages[program].Installed() && !c.PartWay(h) {
			c.Refuse("crio-storage", h, "CRI-O's update empties /var/lib/containers/storage, and so deletes the images and containers of "+program,
				"push or save those that you need, then add --skip-check crio-storage")
		}
	}
}
