package checks

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

func docker(j *judge) {
	var updated []string
	for _, h := range j.nodesToConvert() {
		installed := h.Packages["docker"].Version
		after := installed
		if h.UpdatesDocker() {
			after, updated = h.Docker, append(updated, h.Name)
		}
		if !h.NeedsDocker() {
			continue
		}
		if facts.VersionBefore(after, settings.OldestDocker) {
			j.refuse("docker", h, fmt.Sprintf("Docker is %s and %s needs %s, but the inventory forbids that update", installed, settings.To, settings.OldestDocker),
				"remove docker_version and docker_upgrade from the inventory, or drain the node and update Docker yourself")
		}
		if !h.Units["docker"].Running() {
			j.unhealthy("docker", h, "Docker is not running", "start it: systemctl start docker")
		}
	}
	if len(updated) > 0 {
		j.warn("docker-upgrade", nil, "Docker is updated, which stops every container of the host, also those that no drain moves, on "+few(updated),
			"plan for that, or update Docker yourself first")
	}
}

func crio(j *judge) {
	var updated []string
	for _, h := range j.nodesToConvert() {
		installed := h.Packages["cri-o"]
		if !h.CRIO() || !installed.Installed() {
			continue
		}
		if !installed.Is(settings.FromKubernetes) && !installed.Is(settings.Kubernetes) {
			j.refuse("crio", h, fmt.Sprintf("CRI-O is %s, and must have its kubelet's release", installed.Version), "install cri-o-"+settings.FromKubernetes+"*")
		} else if !h.Units["cri-o"].Running() {
			j.unhealthy("crio", h, "CRI-O is not running", "start it: systemctl start cri-o")
		}
		if h.UpdatesCRIO() {
			updated = append(updated, h.Name)
		}
	}
	if len(updated) > 0 {
		j.warn("crio-storage", nil,
			"CRI-O's update ends its containers and empties /var/lib/containers/storage, so every image is pulled again while the node is down, on "+few(updated),
			"make sure that a registry has every image that these nodes run, and save any that podman or buildah keep there")
	}
}

func containerized(j *judge) {
	var names []string
	for _, h := range j.nodesToConvert() {
		if h.Containerized() {
			names = append(names, h.Name)
		}
		if drivers := j.Readiness.Drivers[h.Name]; len(drivers) > 0 {
			j.refuse("flex-volumes", h, fmt.Sprintf("these FlexVolume drivers are in %s, where %s will not look: %s", facts.ContainerPluginDir, settings.To, few(drivers)),
				"copy them to "+facts.PluginDir)
		}
	}
	if len(names) > 0 {
		j.add(diag.Info, "containerized", nil, settings.To+" has no containerized install, so these hosts get its packages: "+few(names),
			"afterwards, take containerized=true out of the inventory")
	}
}
