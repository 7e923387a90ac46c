package audit

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/proc"
)

// checkRuntime notices a runtime that is replaced under its containers.
func (w *Watcher) checkRuntime(h *host, c event.Change) {
	if c.Kind == event.Package && (c.Name == "docker" && h.machine.Docker.Busy() || c.Name == "cri-o" && h.machine.CRIO.Busy()) {
		w.Log.Record(ConvertedInService, h.Name, "the package %s was replaced under its running daemon or containers", c.Name)
	}
}

// checkReboot notices a worker that is shut down from within, with its pods on it.
func (w *Watcher) checkReboot(h *host) {
	if !h.Master && len(w.Serving()) > 0 && !w.Store.Get(apiserver.Nodes, "", h.NodeName).Bool("spec", "unschedulable") {
		w.Log.Record(ConvertedInService, h.Name, "the node was rebooted without being cordoned")
	}
}

// platformLacks is for a node that runs 3.10.
func (w *Watcher) platformLacks(h *host, note func(wrong bool, text string)) {
	m := h.machine
	proxy := func(p *proc.Process) bool { return slices.Contains(p.Command(), "network") && p.Name() == "openshift" }
	has := func(set string) bool { return w.Store.Get(apiserver.DaemonSets, "openshift-sdn", set) != nil }
	note(!w.Cluster.OpenShiftSDN() && !slices.ContainsFunc(m.Processes(), proxy), "nothing runs the service proxy and the node's DNS")
	note(!w.Cluster.OpenShiftSDN() && has("sdn"), "OpenShift SDN's pods run beside another network")
	note(w.Cluster.OwnOVS && (!m.Systemd.Active("openvswitch.service") || has("ovs")), "the site's own Open vSwitch is stopped, or has a pod for a rival")
	note(m.Docker.Version() == blueprint.OldDocker, "3.10 does not support Docker "+blueprint.OldDocker)
	note(h.CRIO && strings.Contains(m.CRIO.PauseImage(), ":v"+blueprint.OldRelease), "CRI-O's sandboxes still run 3.9's image")
	note(h.CRIO && m.FS.Exists("/etc/cni/net.d/100-crio-bridge.conf"), "CRI-O's own bridge would take the pods off the cluster's network")
	note(h.Containerized && m.FS.Exists("/usr/local/bin/oc"), "3.9's oc in /usr/local/bin hides the package's")
	note(h.Containerized && h.Master && h.Etcd && m.Systemd.Status("etcd_container.service").Load == "loaded", "etcd's container could start again beside its pod")
}
