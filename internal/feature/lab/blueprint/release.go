package blueprint

import (
	"slices"
	"strings"
)

// The releases before and after the upgrade, and the last of OKD 3.
const (
	OldRelease  = "3.9"
	NewRelease  = "3.10"
	LastRelease = "3.11"
)

// Releases lists those that a lab can start at.
func Releases() []string { return []string{OldRelease, NewRelease, LastRelease} }

// Before says whether one release is older than another.
func Before(release, other string) bool {
	return slices.Index(Releases(), release) < slices.Index(Releases(), other)
}

// Every host has this much, which satisfies the stock size checks.
const (
	CPUs     = 4
	MemoryMB = 16 << 10
)

// Release is the release that a version such as 3.10.0 belongs to.
func Release(version string) string {
	for _, release := range Releases() {
		if strings.HasPrefix(version+".", release+".") {
			return release
		}
	}
	return OldRelease
}

// Kubernetes is the Kubernetes version inside a release.
func Kubernetes(release string) string {
	switch release {
	case NewRelease:
		return "v1.10.0+b81c8f8"
	case LastRelease:
		return "v1.11.0+d4cacc0"
	}
	return "v1.9.1+a0ce1bc657"
}

// Product holds the names that differ between OKD and OpenShift Container Platform.
type Product struct {
	Enterprise bool
	// Prefix starts the name of each package, unit and sysconfig file.
	Prefix string
	// ImageFormat is the stock 3.9 image pattern.
	ImageFormat string
	// Old and New are the package versions before and after the upgrade.
	Old, New string
	// Last is the package version of 3.11.
	Last string
}

var (
	origin     = Product{Prefix: "origin", ImageFormat: "openshift/origin-${component}:${version}", Old: "3.9.0", New: "3.10.0", Last: "3.11.0"}
	enterprise = Product{Enterprise: true, Prefix: "atomic-openshift", ImageFormat: "openshift3/ose-${component}:${version}", Old: "3.9.102", New: "3.10.183", Last: "3.11.784"}
)

// Version is the package version that a release is installed at.
func (p Product) Version(release string) string {
	return map[string]string{OldRelease: p.Old, NewRelease: p.New, LastRelease: p.Last}[release]
}

// Registry is where a release's installer takes the stock images from.
func (p Product) Registry(release string) string {
	switch last := release == LastRelease; {
	case p.Enterprise && last:
		return "registry.redhat.io"
	case p.Enterprise:
		return "registry.access.redhat.com"
	case last:
		return "quay.io"
	}
	return "docker.io"
}

// ImageFormatAt is a release's image pattern. From 3.10 on, the stock one names its registry.
func (c *Cluster) ImageFormatAt(release string) string {
	if release == OldRelease || c.ImageFormat != c.Product.ImageFormat {
		return c.ImageFormat
	}
	return c.Product.Registry(release) + "/" + c.ImageFormat
}

// Tag is what a release's installer puts in an image pattern.
func (p Product) Tag(release string) string {
	if release == OldRelease {
		return "v" + p.Old
	}
	return "v" + release
}

// ImageAt is a component's image at a release.
func (c *Cluster) ImageAt(release, component string) string {
	return strings.NewReplacer("${component}", component, "${version}", c.Product.Tag(release)).Replace(c.ImageFormatAt(release))
}
