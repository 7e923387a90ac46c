package checks

import (
	"fmt"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/host"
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
		if build := h.Packages["docker"]; !h.UpdatesDocker() {
			j.dockerExec(h, build, "the host has", "drain the node, and run: yum --disableexcludes=main update docker")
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

// DockerBuilds judges the Docker that yum would install on each host.
func DockerBuilds(in Input, supplies map[string]*facts.Supply) diag.Findings {
	j := newJudge(in)
	for _, h := range j.drained {
		if supply := supplies[h.Name]; supply != nil && h.UpdatesDocker() {
			j.dockerExec(h, supply.Resolution.Packages["docker"], "the upgrade would install", "give the host a repository that has docker-1.13.1-88 or later")
		}
	}
	return j.findings
}

// dockerExec matters because 3.10 keeps etcd and Open vSwitch alive by exec probes.
func (j *judge) dockerExec(h *facts.Host, build host.Package, source, fix string) {
	if h.CRIO() || !facts.DockerCannotExec(build) {
		return
	}
	message := fmt.Sprintf("%s docker-%s-%s, which cannot run a command in a container, so the kubelet would kill the etcd and ovs pods again and again", source, build.Version, build.Release)
	j.hinder("docker-exec", h, message, fix)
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
			j.sharedStorage(h)
		}
	}
	if len(updated) > 0 {
		j.warn("crio-storage", nil,
			"CRI-O's update ends its containers and empties /var/lib/containers/storage, so every image is pulled again while the node is down, on "+few(updated),
			"allow time for the pulls, and keep the registries within reach")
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
