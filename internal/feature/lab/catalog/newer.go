package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
)

// The images of one version differ in this label. A tag has the usual push until the rebuilt one takes its place.
const (
	pushLabel = "release"

	earlierPush = "0"
	usualPush   = "1"
	rebuiltPush = "2"
)

// Newer is the build of 3.10 that follows the product's usual one. Only the lab has it.
func Newer(product blueprint.Product) string {
	patch, _ := strconv.Atoi(strings.TrimPrefix(product.New, blueprint.NewRelease+".")) // one of the lab's own constants
	return fmt.Sprint(blueprint.NewRelease, ".", patch+1)
}

// PublishNewer adds that build's packages to every repository that has the usual one's, which stay.
func PublishNewer(mirror *rpm.Mirror, product blueprint.Product) {
	mirror.ServeBeside(func(p *rpm.Package) bool { return p.Version == product.New }, OpenShift(product, Newer(product))...)
}

// PublishNewer adds that build's images under its own tag. The tag v3.10 stays where it is.
func (r *Registry) PublishNewer() { r.hasNewer.Store(true) }

// PublishRebuilt does the same at 3.11, whose next build has the same version and a higher rpm release.
func PublishRebuilt(mirror *rpm.Mirror, product blueprint.Product) {
	packages := OpenShift(product, product.Last)
	for _, p := range packages {
		usual := p.Version + "-" + p.Release
		p.Release = rebuiltPush + ".el7"
		p.Requires = slices.Clone(p.Requires)
		for i, required := range p.Requires {
			p.Requires[i] = strings.Replace(required, usual, p.Version+"-"+p.Release, 1)
		}
	}
	mirror.ServeBeside(func(p *rpm.Package) bool { return p.Version == product.Last }, packages...)
}

// PublishRebuilt moves 3.11's tags to that build's images. The usual ones can still be pulled by digest.
func (r *Registry) PublishRebuilt() { r.hasRebuilt.Store(true) }

// IsNewer says whether an image is of either of those builds.
func IsNewer(image *docker.Image, product blueprint.Product) bool {
	return image.Labels[versionLabel] == Newer(product) || image.Labels[pushLabel] == rebuiltPush
}

// Earlier is the image that a release's tag had before its usual one.
func Earlier(c *blueprint.Cluster, release, component string) *docker.Image {
	return build(docker.Normalize(c.ImageAt(release, component)), component, c.Product.Version(release), earlierPush)
}
