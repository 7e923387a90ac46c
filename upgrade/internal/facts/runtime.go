package facts

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
)

// CRI-O's configuration, and its client's.
const (
	CRIOConfig   = "/etc/crio/crio.conf"
	CRICtlConfig = "/etc/crictl.yaml"
)

// CRIO reports whether CRI-O runs the node's pods.
func (h *Host) CRIO() bool { return h.RunsOn().Runtime == host.CRIO }

// UpgradesCRIO reports whether the node's conversion has still to upgrade CRI-O, whose release must match the kubelet's.
func (h *Host) UpgradesCRIO() bool {
	installed := h.Packages["cri-o"]
	return h.CRIO() && h.ConfigMapName() == "" && installed.Installed() && !installed.Is(release.Default.Kubernetes)
}

// UpgradesDocker reports whether the node's conversion has still to upgrade Docker.
func (h *Host) UpgradesDocker() bool {
	return h.Node && h.ConfigMapName() == "" && VersionBefore(h.Packages["docker"].Version, h.Docker)
}

// NeedsDocker reports whether Docker has to run: for the pods, for the host's own services, or for builds.
func (h *Host) NeedsDocker() bool {
	return !h.CRIO() || h.Containerized() || h.Units["docker"].FileState == "enabled"
}

// VersionBefore reports whether a is older than b. It is false if either is not a version.
func VersionBefore(a, b string) bool {
	first, firstErr := version.ParseGeneric(a)
	second, secondErr := version.ParseGeneric(b)
	return firstErr == nil && secondErr == nil && first.LessThan(second)
}

// OfCRIO reports whether a package is CRI-O or its client.
func OfCRIO(name string) bool { return name == "cri-o" || name == "cri-tools" }

// partOf reports whether a package is upgraded together with "docker" or with "cri-o".
func (h *Host) partOf(runtime, name string) bool {
	if runtime == "cri-o" {
		return OfCRIO(name)
	}
	return strings.HasPrefix(name, runtime) && h.Packages[name].Version == h.Packages[runtime].Version
}

func (h *Host) ofProduct(name string) bool {
	return name == h.prefix || strings.HasPrefix(name, h.prefix+"-")
}

// OwnPackages are the installed packages that the upgrade may replace or remove.
func (h *Host) OwnPackages() host.Packages {
	return h.Packages.Where(func(name string, _ host.Package) bool {
		return h.ofProduct(name) ||
			name == "openvswitch" && !h.KeepsOVS() ||
			h.UpgradesDocker() && h.partOf("docker", name) ||
			h.UpgradesCRIO() && h.partOf("cri-o", name)
	})
}

// AddedSince are the packages that the upgrade has added, given what OwnPackages were before it.
func (h *Host) AddedSince(before host.Packages) host.Packages {
	return h.Packages.Where(func(name string, _ host.Package) bool {
		follows := func(runtime string) bool { return before[runtime].Installed() && h.partOf(runtime, name) }
		return !before[name].Installed() && (h.ofProduct(name) || follows("docker") || follows("cri-o"))
	})
}

// DockerCannotExec reports whether a build of Docker fails every exec, and so every exec probe. That is 1.13.1-84,
// of November 2018 (Red Hat's bug 1655214). The build before it, 75, works, and so do those from 87 on.
func DockerCannotExec(docker host.Package) bool {
	number, _, _ := strings.Cut(docker.Release, ".")
	release, err := strconv.Atoi(number)
	return docker.Version == "1.13.1" && err == nil && release >= 84 && release < 87
}

// CRIOStorage is the folder that is emptied when CRI-O is upgraded or rolled back.
const CRIOStorage = "/var/lib/containers/storage"

// CRIOImages is what emptying one host's storage could lose.
type CRIOImages struct {
	// Unconfirmed says, by image, why no registry could be confirmed to have it.
	Unconfirmed map[string]string
	// Err is why the storage could not be read.
	Err error
}
