package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/okdup/okdup/upgrade/internal/facts"
)

// crioImages refuses to empty a host's storage while it holds an image that might not be pulled again.
func crioImages(c *Checker) {
	const check = "crio-storage"
	for _, h := range c.Hosts {
		found := c.Preflight.CRIOImages[h.Name]
		if found.Err != nil {
			c.Refuse(check, h, facts.CRIOStorage+" would be emptied, and its images could not be listed: "+found.Err.Error(),
				"repair that; or make sure that a registry has each of them, and add --skip-check "+check)
		}
		// The list is whole, since it is what the waiver gives up.
		var listed []string
		for _, image := range slices.Sorted(maps.Keys(found.Unconfirmed)) {
			listed = append(listed, fmt.Sprintf("%s (%s)", image, found.Unconfirmed[image]))
		}
		if len(listed) > 0 {
			c.Refuse(check, h, facts.CRIOStorage+" would be emptied, with these images, which no registry confirms that it has: "+strings.Join(listed, ", "),
				"push them, or save them with 'skopeo copy containers-storage:IMAGE dir:FOLDER'; once they are saved, or if pods pull them with a secret of their own, add --skip-check "+check)
		}
	}
}

// SharedStorage refuses to empty CRI-O's storage where other programs keep there what no registry may have.
func SharedStorage(c *Checker, h *facts.Host) {
	for _, program := range []string{"podman", "buildah"} {
		if h.Packages[program].Installed() && !c.PartWay(h) {
			c.Refuse("crio-storage", h, "CRI-O's update empties /var/lib/containers/storage, and so deletes the images and containers of "+program,
				"push or save those that you need, then add --skip-check crio-storage")
		}
	}
}

func sharedStorages(c *Checker) {
	for _, h := range c.Where(func(h *facts.Host) bool { return c.Chosen(h) && c.UpgradesCRIO(h) }) {
		SharedStorage(c, h)
	}
}
