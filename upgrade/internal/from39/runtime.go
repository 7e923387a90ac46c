package from39

import (
	"slices"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/release"
	"github.com/okdup/okdup/templates"
	"github.com/okdup/okdup/upgrade/internal/change"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/steps"
)

var (
	dockerFiles = []string{
		"/etc/sysconfig/docker", "/etc/sysconfig/docker-network", "/etc/sysconfig/docker-storage", "/etc/sysconfig/docker-storage-setup",
		"/etc/docker/daemon.json", "/etc/docker/seccomp.json",
	}
	crioFiles = []string{facts.CRIOConfig, facts.CRICtlConfig, "/etc/crio/seccomp.json", "/etc/sysconfig/crio-network", "/etc/sysconfig/crio-storage"}
)

// crioSDNConfig is the second CNI file that 3.9 wrote on a CRI-O host.
const crioSDNConfig = "/etc/cni/net.d/openshift-sdn.conf"

// runtimePackages lists what the node's conversion has still to install for its runtimes.
func runtimePackages(h *facts.Host) (installs []change.InstallPackages) {
	if h.UpgradesDocker() {
		installs = append(installs, change.InstallPackages{Names: []string{"docker"}, Version: "-" + h.Docker + "*"})
	}
	if h.UpgradesCRIO() {
		installs = append(installs, change.InstallPackages{Names: []string{"cri-tools"}},
			change.InstallPackages{Names: []string{"cri-o"}, Version: "-" + release.V310.Kubernetes + "*"})
	} else if h.CRIO() && h.ConfigMapName() == "" && !h.Packages["cri-tools"].Installed() {
		installs = append(installs, change.InstallPackages{Names: []string{"cri-tools"}})
	}
	return installs
}

// platformSideEffects are the paths that change only on some platforms.
func platformSideEffects(h *facts.Host) (paths []string) {
	var packaged []string
	if h.UpgradesDocker() {
		packaged = dockerFiles
	}
	if h.CRIO() {
		packaged = slices.Concat(packaged, crioFiles, steps.CRIONetworks)
	}
	for _, path := range packaged {
		paths = append(paths, withRPMCopies(path)...)
	}
	// A rollback must not replace the database of a switch that goes on running.
	if !h.KeepsOVS() {
		paths = append(paths, "/etc/openvswitch")
	}
	// The sdn pod copies its plug-ins there, and no package of 3.9 would overwrite them.
	if h.Containerized() && h.SDN() {
		paths = append(paths, "/opt/cni/bin")
	}
	return paths
}

var updateRuntime = steps.Step{Name: "update-runtime", Title: "Stop and update the container runtime", Expected: steps.IfHostsNeedIt,
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		var changes []change.Change
		if h.UpgradesDocker() {
			if len(servicesInDocker(h)) > 0 && h.Units["docker"].Running() {
				changes = append(changes, change.AwaitPeers{})
			}
			changes = append(changes, change.Unit{Verb: "stop", Name: "docker"})
		}
		if h.UpgradesCRIO() {
			changes = append(changes, change.Unit{Verb: "stop", Name: "cri-o"}, change.WipeCRIO{})
		}
		for _, packages := range runtimePackages(h) {
			changes = append(changes, packages)
		}
		return changes, nil
	},
}

// servicesInDocker lists the units of the control plane that stop with Docker, in the order of their start.
func servicesInDocker(h *facts.Host) []string {
	return slices.DeleteFunc([]string{facts.EtcdContainer, h.APIUnit(), h.ControllersUnit()}, func(unit string) bool { return !h.InDocker(unit) })
}

// It comes before the node's packages, and not with the kubelet, so that a containerized master is down no longer than it must.
var startRuntime = steps.Step{Name: "start-runtime", Title: "Start the container runtime", Expected: steps.IfHostsNeedIt,
	Changes: func(in steps.Input) ([]change.Change, error) {
		h := in.Host
		if h.ConfigMapName() != "" {
			return nil, nil
		}
		var changes []change.Change
		if h.NeedsDocker() && (h.UpgradesDocker() || !h.Units["docker"].Running()) {
			changes = append(changes, change.Unit{Verb: "start", Name: "docker"})
			for _, unit := range servicesInDocker(h) {
				changes = append(changes, change.Unit{Verb: "start", Name: unit})
			}
			if h.InDocker(h.APIUnit()) {
				changes = append(changes, change.AwaitMasterUnits{})
			}
		}
		if !h.CRIO() {
			return changes, nil
		}
		// The images could not be pulled ahead: the update deletes them.
		return slices.Concat(changes, steps.ConfigureCRIO(in), []change.Change{change.Exec("systemctl", "daemon-reload"), change.Unit{Verb: "restart", Name: "cri-o"}}, steps.PullImages(in)), nil
	},
}

// confirmImages stands in for the pulls that CRI-O cannot make ahead.
func confirmImages(h *facts.Host, images ...string) []change.Change {
	if !h.CRIO() || !h.Minimums.Images || h.ConfigMapName() != "" {
		return nil
	}
	return []change.Change{change.ConfirmImages(images)}
}

func masterTools(h *facts.Host) []templates.File {
	if h.CRIO() {
		return templates.CRIOMasterTools()
	}
	return templates.MasterTools()
}

// aroundDocker has Docker stopped while a rollback replaces its packages.
func aroundDocker(in steps.Input, packages change.ReturnPackages) []change.Change {
	if packages.Install["docker"] == (host.Package{}) || !nodeChanged(in) {
		return []change.Change{packages}
	}
	changes := []change.Change{change.Unit{Verb: "stop", Name: "docker"}, packages, change.Unit{Verb: "start", Name: "docker"}}
	// Docker brings up the services that run in it.
	if in.Restoring() && controlPlane(in.Host) && hadEtcdContainer(in) {
		changes = append(changes, stopServices(in))
	}
	return changes
}
