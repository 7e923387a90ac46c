package catalog

import (
	"regexp"

	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/rpm"
)

var lastTag = regexp.MustCompile(`^v3\.11(\.\d+)?$`)

// serveLast adds 3.11's packages, at their usual address.
func serveLast(mirror *rpm.Mirror, product blueprint.Product) {
	url := "http://mirror.centos.org/centos/7/paas/x86_64/openshift-origin311/"
	if product.Enterprise {
		url = "https://cdn.redhat.com/content/dist/rhel/server/7/7Server/x86_64/ose/3.11/os"
	}
	mirror.Serve(url, append(OpenShift(product, product.Last), CRIO(blueprint.LastRelease)...)...)
}
