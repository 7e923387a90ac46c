package audit

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/blueprint"
	"github.com/okdup/okdup/internal/feature/lab/machine"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/machine/systemd"
)

// Watcher follows the hosts and the API for the violations that no single program can see.
type Watcher struct {
	Log     *Log
	Cluster *blueprint.Cluster
	Store   *apiserver.Store
	// Snapshotted says whether an etcd snapshot has been saved.
	Snapshotted func() bool
	// Serving gives the release of each API that answers, by host.
	Serving func() map[string]string
	// Damaged says whether a fault touched this thing of a host, or with no host this API object.
	// Mending that need not wait for a backup.
	Damaged func(host, name string) bool

	hosts   []*host
	excused atomic.Int32
	// movedFrom holds the node that each member of a database was last evicted from.
	movedFrom sync.Map
}

type host struct {
	*blueprint.Host
	machine *machine.Machine

	mu sync.Mutex
	// candidates are the paths that might hold the backup, until one has been seen to.
	candidates map[string]bool
	backedUp   bool
	// takeover says what a 3.10 pod did to this node while it had 3.9 packages.
	takeover string
}

func (h *host) mayBeNode() bool { return h.Node || h.Bare }

// outside is true of a worker that has no credentials, and so is no part of the cluster.
func (h *host) outside() bool {
	return h.mayBeNode() && !h.Master && len(h.machine.FS.Glob("/etc/origin/node/*.kubeconfig")) == 0
}

// Watch starts following the API and these machines, which are keyed by inventory name.
func (w *Watcher) Watch(machines map[string]*machine.Machine) {
	for _, described := range w.Cluster.Hosts {
		h := &host{Host: described, machine: machines[described.Name], candidates: map[string]bool{}}
		// A bare host has no configuration to lose.
		h.backedUp = h.bare()
		w.hosts = append(w.hosts, h)
		if reboot := h.machine.Systemd.Reboot; h.mayBeNode() {
			h.machine.Systemd.Reboot = func() error {
				if w.excused.Load() == 0 {
					w.checkReboot(h)
				}
				return reboot()
			}
		}
		h.machine.Events.OnChange(func(c event.Change) {
			w.checkBackup(h, c)
			if h.mayBeNode() {
				w.checkDrained(h, c)
				w.checkTakeover(h, c)
				w.checkRuntime(h, c)
			}
		})
	}
	w.Store.OnWrite(func(e apiserver.Event) {
		switch e.Resource {
		case apiserver.Pods:
			w.checkBudgets(e)
			w.checkStores(e)
			w.checkNetworkPod(e)
		case apiserver.DeploymentConfigs:
			w.checkImage(e)
		case apiserver.CSRs:
			w.checkCertificate(e)
		}
		if e.User.Name == "system:admin" && w.excused.Load() == 0 && !w.Snapshotted() && !w.Damaged("", e.Object.Kind()+" "+e.Object.Key()) {
			w.Log.Record(ChangeBeforeBackup, "", "%s %s was changed before an etcd snapshot was saved", e.Object.Kind(), e.Object.Key())
		}
	})
}

// Excuse runs set-up work, whose API writes do not count as changes before the backup.
func (w *Watcher) Excuse(setUp func()) {
	w.excused.Add(1)
	defer w.excused.Add(-1)
	setUp()
}

// Violations lists what has been recorded, then what is wrong now and could still be put right.
func (w *Watcher) Violations() []Violation {
	violations := w.Log.Recorded()
	for _, h := range w.hosts {
		h.mu.Lock()
		if h.takeover != "" {
			violations = append(violations, Violation{NetworkTakeover, h.Name, h.takeover})
		}
		h.mu.Unlock()
	}
	return append(violations, w.leftUndone()...)
}

func (w *Watcher) nodePackage() string { return w.Cluster.Product.Prefix + "-node" }

func (w *Watcher) unconverted(h *host) bool {
	installed := h.machine.Packages.Get(w.nodePackage())
	return installed == nil && h.Containerized || installed != nil && blueprint.Release(installed.Version) == blueprint.OldRelease
}

func (h *host) runs(pod apiserver.Object) bool {
	return slices.ContainsFunc(slices.Concat(h.machine.Docker.Containers(), h.machine.CRIO.Containers()), func(c *docker.Container) bool {
		return c.Running() && c.Spec.Labels["io.kubernetes.pod.uid"] == pod.UID()
	})
}

// checkDrained looks at a worker at the two moments that its pods cannot live through.
func (w *Watcher) checkDrained(h *host, c event.Change) {
	updated := c.Kind == event.Package && c.Name == w.nodePackage()
	networkStopped := c.Kind == event.Unit && c.Name == "openvswitch.service" && c.Op == "inactive" && c.By != systemd.Shutdown
	if updated && h.machine.Systemd.Active(w.nodePackage()+".service") {
		w.Log.Record(ConvertedInService, h.Name, "the node's package was replaced under its running service")
	}
	// Without an API nothing can be drained, as in a downgrade of the whole cluster.
	if h.Master || !updated && !networkStopped || len(w.Serving()) == 0 {
		return
	}
	var left []string
	for _, pod := range w.Store.PodsOn(h.NodeName) {
		// A dead kubelet never confirms the end of an evicted pod.
		ended := pod.Finished() || pod.Terminating() && !h.runs(pod)
		if owner, _, _ := pod.Controller(); owner != "DaemonSet" && !ended && pod.Annotation("kubernetes.io/config.mirror") == "" {
			left = append(left, pod.Key())
		}
	}
	if len(left) > 0 {
		w.Log.Record(ConvertedInService, h.Name, "the node was taken down with pods on it: %s", strings.Join(left, ", "))
		return
	}
	// Without a Node the scheduler has nowhere to put a pod.
	if node := w.Store.Get(apiserver.Nodes, "", h.NodeName); node != nil && !node.Bool("spec", "unschedulable") {
		w.Log.Record(ConvertedInService, h.Name, "the node was taken down without being cordoned")
	}
}

// checkTakeover notes a pod's hand on a 3.9 node's network. That is harmless just before the node's
// conversion, so the note is dropped when the packages change, and kept if 3.9 starts again.
func (w *Watcher) checkTakeover(h *host, c event.Change) {
	network := c.Under("/etc/cni/net.d") || c.Under("/opt/cni/bin") || c.Under("/run/openvswitch")
	touched := network && strings.HasPrefix(c.By.Container, "k8s_") && w.unconverted(h)
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case touched:
		h.takeover = cmp.Or(h.takeover, "a pod changed "+c.Name+" on a node that still has 3.9")
	case c.Kind == event.Package && c.Name == w.nodePackage():
		h.takeover = ""
	case c.Kind == event.Unit && c.Name == w.nodePackage()+".service" && c.Op == "activating" && h.takeover != "":
		w.Log.Record(NetworkTakeover, h.Name, "%s", h.takeover)
		h.takeover = ""
	}
}

func (w *Watcher) isNode(name string) bool {
	return slices.ContainsFunc(w.hosts, func(h *host) bool { return h.mayBeNode() && h.NodeName == name })
}
