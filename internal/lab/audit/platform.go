package audit

import (
	"strings"

	"github.com/okdup/okdup/internal/lab/blueprint"
	"github.com/okdup/okdup/internal/lab/machine/event"
)

// checkRuntime notices a runtime that is replaced under its containers, or that takes the network along.
func (w *Watcher) checkRuntime(h *host, c event.Change) {
	if c.Kind == event.Package && (c.Name == "docker" && h.machine.Docker.Busy() || c.Name == "cri-o" && h.machine.CRIO.Busy()) {
		w.Log.Record(ConvertedInService, h.Name, "the package %s was replaced under its running daemon or containers", c.Name)
	}
}

// platformLacks is for a node that runs 3.10.
func (w *Watcher) platformLacks(h *host, note func(wrong bool, text string)) {
	m := h.machine
	note(m.Docker.Version() == blueprint.OldDocker, "3.10 does not support Docker "+blueprint.OldDocker)
	note(h.CRIO && strings.Contains(m.CRIO.PauseImage(), ":v"+blueprint.OldRelease), "CRI-O's sandboxes still run 3.9's image")
	note(h.CRIO && m.FS.Exists("/etc/cni/net.d/100-crio-bridge.conf"), "CRI-O's own bridge would take the pods off the cluster's network")
	note(h.Containerized && m.FS.Exists("/usr/local/bin/oc"), "3.9's oc in /usr/local/bin hides the package's")
	note(h.Containerized && h.Master && h.Etcd && m.Systemd.Status("etcd_container.service").Load == "loaded", "etcd's container could start again beside its pod")
}
