package catalog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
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
