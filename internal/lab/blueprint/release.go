package blueprint

import "strings"

// The releases before and after the upgrade.
const (
	OldRelease = "3.9"
	NewRelease = "3.10"
)

// Every host has this much, which satisfies the stock size checks.
const (
	CPUs     = 4
	MemoryMB = 16 << 10
)

// Release is the release that a version such as 3.10.0 belongs to.
func Release(version string) string {
	if strings.HasPrefix(version+".", NewRelease+".") {
		return NewRelease
	}
	return OldRelease
}

// Kubernetes is the Kubernetes version inside a release.
func Kubernetes(release string) string {
	if release == NewRelease {
		return "v1.10.0+b81c8f8"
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
}

var (
	origin     = Product{Prefix: "origin", ImageFormat: "openshift/origin-${component}:${version}", Old: "3.9.0", New: "3.10.0"}
	enterprise = Product{Enterprise: true, Prefix: "atomic-openshift", ImageFormat: "openshift3/ose-${component}:${version}", Old: "3.9.102", New: "3.10.183"}
)
