package catalog

import (
	"regexp"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
)

const quayImages = "quay.io/openshift/origin-"

var (
	lastTag  = regexp.MustCompile(`^v3\.11(\.\d+)?$`)
	olderTag = regexp.MustCompile(`:v3\.(9|10)(\.\d+)?$`)
)

// namesQuay says whether the inventory itself takes OKD's images from quay.io.
func namesQuay(c *blueprint.Cluster) bool {
	for image := range c.OwnImages {
		if strings.HasPrefix(image, quayImages) {
			return true
		}
	}
	return false
}

// predatesQuay is true of the releases that OKD published before it moved to quay.io.
func (r *Registry) predatesQuay(name string) bool {
	return !r.ownQuay && strings.HasPrefix(name, quayImages) && olderTag.MatchString(name)
}
