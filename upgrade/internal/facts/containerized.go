package facts

import (
	"regexp"
	"slices"
	"strings"
)

// A containerized host runs etcd as this unit, and keeps the package's masked.
const (
	EtcdContainer     = "etcd_container"
	EtcdContainerUnit = "/etc/systemd/system/" + EtcdContainer + ".service"
)

// PackagedClient is oc where its package puts it, and CopiedClient where a containerized master has it.
const PackagedClient, CopiedClient = "/usr/bin/oc", "/usr/local/bin/oc"

// CopiedPrograms were taken out of 3.9's image for a containerized master, and would hide the packages'.
var CopiedPrograms = []string{CopiedClient, "/usr/local/bin/kubectl", "/usr/local/bin/oadm", "/usr/local/bin/openshift"}

var execStart = regexp.MustCompile(`(?m)^ExecStart=(.*)$`)

// startCommand is the words of the command that a unit under /etc runs.
func (h *Host) startCommand(unit string) []string {
	text := strings.ReplaceAll(string(h.Files[UnitFiles(unit)[0]].Content), "\\\n", " ")
	if match := execStart.FindStringSubmatch(text); match != nil {
		return strings.Fields(match[1])
	}
	return nil
}

// InDocker reports whether a unit is a "docker run".
func (h *Host) InDocker(unit string) bool {
	words := h.startCommand(unit)
	return len(words) > 2 && strings.HasSuffix(words[0], "/docker") && words[1] == "run"
}

// SystemContainer reports whether a unit is one that "atomic install" made.
func (h *Host) SystemContainer(unit string) bool {
	return slices.ContainsFunc(h.startCommand(unit), func(word string) bool { return strings.HasSuffix(word, "/runc") })
}

// Containerized reports whether the node still has the unit of a 3.9 container.
func (h *Host) Containerized() bool { return h.InDocker(h.NodeUnit()) }

// ContainerUnitFiles are the units that a containerized node has beside its own.
func (h *Host) ContainerUnitFiles() []string {
	return []string{UnitFiles(h.NodeUnit() + "-dep")[0], UnitFiles("openvswitch")[0]}
}

// NodeVersion is the version of the node's package, or of its image if it runs in a container. It is empty if unknown.
func (h *Host) NodeVersion() string {
	installed := h.Package("-node")
	if installed.Installed() || !h.Containerized() {
		return installed.Version
	}
	version, _, _ := strings.Cut(strings.TrimPrefix(h.Kubelet.Sysconfig.Get("IMAGE_VERSION"), "v"), "-")
	if !strings.Contains(version, ".") {
		return ""
	}
	return version
}

// EtcdUnit is the systemd unit of a member that does not run as a pod.
func (h *Host) EtcdUnit() string {
	if unit := h.Units[EtcdContainer]; unit.Loaded() || unit.Running() {
		return EtcdContainer
	}
	return "etcd"
}

// EtcdImage is the image that the member's unit runs, or empty.
func (h *Host) EtcdImage() string {
	if !h.InDocker(EtcdContainer) {
		return ""
	}
	words := h.startCommand(EtcdContainer)
	return words[len(words)-1]
}

// ServiceImages are those that the host's units run.
func (h *Host) ServiceImages() (images []string) {
	for _, unit := range []string{h.NodeUnit(), "openvswitch", h.APIUnit(), h.ControllersUnit()} {
		for _, word := range h.startCommand(unit) {
			if name, isImage := strings.CutSuffix(word, ":${IMAGE_VERSION}"); isImage {
				images = append(images, name+":"+h.Kubelet.Sysconfig.Get("IMAGE_VERSION"))
			}
		}
	}
	if h.EtcdImage() != "" {
		images = append(images, h.EtcdImage())
	}
	return images
}

// EtcdExecPrefix is the prefix that runs a command inside the member's container. It is nil if the host has its own etcdctl.
func (h *Host) EtcdExecPrefix() []string {
	switch {
	case h.EtcdUnit() == EtcdContainer:
		return []string{"docker", "exec", EtcdContainer}
	case h.EtcdConverted() && !h.Packages["etcd"].Installed():
		return []string{"/usr/local/bin/master-exec", "etcd", "etcd"}
	}
	return nil
}
