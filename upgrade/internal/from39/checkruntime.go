package from39

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/upgrade/internal/checks"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func docker(c *checks.Checker) {
	var updated []string
	for _, h := range nodesToConvert(c) {
		installed := h.Packages["docker"].Version
		after := installed
		if h.UpgradesDocker() {
			after, updated = h.Docker, append(updated, h.Name)
		}
		if !h.NeedsDocker() {
			continue
		}
		if facts.VersionBefore(after, settings.OldestDocker) {
			c.Refuse("docker", h, fmt.Sprintf("Docker is %s and %s needs %s, but the inventory forbids that update", installed, release.V310.Name, settings.OldestDocker),
				"remove docker_version and docker_upgrade from the inventory, or drain the node and update Docker yourself")
		}
		if !h.Units["docker"].Running() {
			c.Unhealthy("docker", h, "Docker is not running", "start it: systemctl start docker")
		}
	}
	if len(updated) > 0 {
		c.Warn("docker-upgrade", nil, "Docker is updated, which stops every container of the host, also those that no drain moves, on "+checks.Few(updated),
			"plan for that, or update Docker yourself first")
	}
}

// dockerBuilds judges the Docker that yum would install on each host.
func dockerBuilds(c *checks.Checker) {
	for _, h := range nodesToConvert(c) {
		if supply := c.Preflight.Supplies[h.Name]; supply != nil && h.UpgradesDocker() {
			c.DockerExec(h, supply.Resolution.Packages["docker"], "the upgrade would install", "give the host a repository that has docker-1.13.1-88 or later")
		}
	}
}

func crio(c *checks.Checker) {
	var updated []string
	for _, h := range nodesToConvert(c) {
		installed := h.Packages["cri-o"]
		if !h.CRIO() || !installed.Installed() {
			continue
		}
		if !installed.Is(release.V39.Kubernetes) && !installed.Is(release.V310.Kubernetes) {
			c.Refuse("crio", h, fmt.Sprintf("CRI-O is %s, and must have its kubelet's release", installed.Version), "install cri-o-"+release.V39.Kubernetes+"*")
		} else if !h.Units["cri-o"].Running() {
			c.Unhealthy("crio", h, "CRI-O is not running", "start it: systemctl start cri-o")
		}
		if h.UpgradesCRIO() {
			updated = append(updated, h.Name)
			checks.SharedStorage(c, h)
		}
	}
	if len(updated) > 0 {
		c.Warn("crio-storage", nil,
			"CRI-O's update ends its containers and empties /var/lib/containers/storage, so every image is pulled again while the node is down, on "+checks.Few(updated),
			"allow time for the pulls, and keep the registries within reach")
	}
}

func containerized(c *checks.Checker) {
	var names []string
	for _, h := range nodesToConvert(c) {
		if h.Containerized() {
			names = append(names, h.Name)
		}
		if drivers := c.Preflight.Drivers[h.Name]; len(drivers) > 0 {
			c.Refuse("flex-volumes", h, fmt.Sprintf("these FlexVolume drivers are in %s, where %s will not look: %s", facts.ContainerPluginDir, release.V310.Name, checks.Few(drivers)),
				"copy them to "+facts.PluginDir)
		}
	}
	if len(names) > 0 {
		c.Add(diag.Info, "containerized", nil, release.V310.Name+" has no containerized install, so these hosts get its packages: "+checks.Few(names),
			"afterwards, take containerized=true out of the inventory")
	}
}
