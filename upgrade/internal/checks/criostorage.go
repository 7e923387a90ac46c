package checks

import "github.com/okdup/okdup/upgrade/internal/facts"

// sharedStorage refuses to empty CRI-O's storage where other programs keep there what no registry may have.
func (j *judge) sharedStorage(h *facts.Host) {
	for _, program := range []string{"podman", "buildah"} {
		if h.Packages[program].Installed() && !j.PartWay(h) {
			j.refuse("crio-storage", h, "CRI-O's update empties /var/lib/containers/storage, and so deletes the images and containers of "+program,
				"push or save those that you need, then add --skip-check crio-storage")
		}
	}
}
