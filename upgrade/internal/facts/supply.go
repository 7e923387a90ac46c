package facts

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
)

// Needs is what one host has to fetch.
type Needs struct {
	// Repositories maps the paths of the files that the host is still to get to their content.
	Repositories map[string][]byte
	// Packages are as yum takes them, such as "origin-node-3.10*".
	Packages []string
	// BuildImages have ${version} for the node package's version, which only the repository knows.
	Images, BuildImages []string
	// Login is true if the host is still to get a registry's login.
	Login bool
}

// Supply is whether a host could fetch what it needs.
type Supply struct {
	Needs
	host.Resolution
	// NodeVersion is the node package's version after the upgrade, if that is known.
	NodeVersion string
	// Refused maps images to the reason that the host cannot get them.
	Refused map[string]string
	// Err is why the host could not be asked, or not about everything.
	Err error

	// Lacking lists the images that the host does not have.
	Lacking []string
}

// AllImages lists Images and BuildImages, with ${version} filled in unless version is empty.
func (n Needs) AllImages(version string) []string {
	images := slices.Clone(n.Images)
	for _, image := range n.BuildImages {
		if version != "" {
			image = strings.ReplaceAll(image, "${version}", "v"+version)
		}
		images = append(images, image)
	}
	return slices.Compact(slices.Sorted(slices.Values(images)))
}

// Offer is what one host's repositories have of the node's package.
type Offer struct {
	Builds []host.Package
	Err    error
}

// Return is what a rollback does to one host's packages, and the problems that rpm finds in a test of that.
type Return struct {
	Install, Remove host.Packages
	Problems        []string
	Err             error
}
