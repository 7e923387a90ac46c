package kubelet

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
)

// How long, in simulated time, a pod takes to be seen running and an application takes to exit.
const (
	startDelay = 10 * time.Second
	stopDelay  = 20 * time.Second
)

// pod is what the node knows of one pod.
type pod struct {
	object apiserver.Object
	spec   podSpec
	static bool
	// real pods run their commands. The others are applications, and only have a status.
	real bool
	// release is that of the kubelet that last looked after the pod.
	release string
	// stopServing is nil unless the pod is a router's.
	stopServing func()

	ip         string
	admitted   time.Time
	sandbox    *docker.Container
	sandboxes  int
	containers []*container

	stopping time.Time
	stopped  chan struct{}
	// reported is the status last sent, to the object with the UID reportedTo.
	reported, reportedTo string
	// steady is the version of an application's object that shows it ready, as it is.
	steady string
}

func (k *kubelet) syncPods(network podNetwork) {
	static := k.staticPods()
	wanted := map[string]apiserver.Object{}
	for _, object := range static {
		wanted[object.UID()] = object
	}
	if k.connected {
		inAPI := k.Store.PodsOn(k.name)
		k.syncMirrors(static, inAPI)
		for _, object := range inAPI {
			switch {
			case object.Annotation(mirrorAnnotation) != "":
			case !object.Terminating() && !object.Finished():
				wanted[object.UID()] = object
			case object.Terminating() && k.pods[object.UID()] == nil:
				k.finishDeletion(object)
			}
		}
	}

	leaving := map[string]bool{}
	for uid, p := range k.pods {
		// Without the API, the pods that came from it stay as they are.
		if !p.stopping.IsZero() || wanted[uid] == nil && (p.static || k.connected) {
			if leaving[p.object.Key()] = !k.stop(p); !leaving[p.object.Key()] {
				delete(k.pods, uid)
				k.passed(time.Now().Add(time.Millisecond))
			}
		}
	}
	for uid, object := range wanted {
		if k.pods[uid] == nil && !leaving[object.Key()] {
			k.pods[uid] = k.admit(object)
		}
	}
	for uid, p := range k.pods {
		if p.stopping.IsZero() && (p.steady == "" || p.steady != versionOf(wanted[uid]) || !network.works()) {
			p.steady = ""
			k.run(p, wanted[uid], network)
			k.reportPod(p, wanted[uid], network)
		}
	}
}

func (k *kubelet) admit(object apiserver.Object) *pod {
	p := &pod{object: object, admitted: time.Now(), static: object.Annotation(sourceAnnotation) == "file", ip: k.Host.IP}
	k.failed("Invalid pod "+object.Key(), object.Map("spec").Decode(&p.spec))
	k.makeEmptyDirs(p)
	owner, _, _ := object.Controller()
	p.real = p.static || owner == "DaemonSet" && slices.ContainsFunc(p.spec.Containers, func(c containerSpec) bool { return len(c.Command) > 0 })
	p.real = p.real && !p.ofCatalog() || p.servesBricks()
	for _, spec := range p.spec.Containers {
		p.containers = append(p.containers, &container{containerSpec: spec, waiting: "ContainerCreating"})
	}
	if subnet, err := netip.ParsePrefix(k.PodSubnet); err == nil && !p.spec.HostNetwork {
		address := subnet.Addr().As4()
		address[3] += byte(2 + k.addresses%250)
		p.ip = netip.AddrFrom4(address).String()
		k.addresses++
	}
	if started, err := time.Parse(time.RFC3339, object.Str("status", "startTime")); err == nil && started.Before(k.Built.Add(-time.Hour)) && !p.real && object.Ready() {
		p.inherit(started)
	}
	return p
}

// inherit is for an application that was running before the lab was built.
func (p *pod) inherit(started time.Time) {
	p.admitted, p.ip, p.steady = started, p.object.Str("status", "podIP"), versionOf(p.object)
	for _, c := range p.containers {
		c.started, c.ready, c.waiting = started, true, ""
	}
}

func versionOf(object apiserver.Object) string { return object.Str("metadata", "resourceVersion") }

// run brings the pod's containers as far as they can come now. latest is nil without the API.
func (k *kubelet) run(p *pod, latest apiserver.Object, network podNetwork) {
	// An image is the one field of a pod that can change, as when a trigger fills it in.
	for i, spec := range latest.List("spec", "containers") {
		if i < len(p.containers) {
			p.containers[i].Image = spec.Str("image")
		}
	}
	if !p.spec.HostNetwork && !network.works() {
		k.refuseSandbox(p, network.broken)
		return
	}
	if p.real {
		k.restartBricks(p)
		k.runContainers(p)
		return
	}
	for _, c := range p.containers {
		// The lab has no list of all applications, so only OpenShift's own images can be missing.
		if c.started.IsZero() && (!catalog.IsOpenShiftImage(c.Image) || k.pull(c, c.Image)) && !k.heldBack(p, c) {
			c.started, c.waiting, c.imageID = time.Now(), "", k.runtime().ImageID(c.Image)
			k.serveRoutes(p, c)
		}
		c.ready = !c.started.IsZero() && k.passed(k.after(c.started, p.startDelay()))
	}
}

// refuseSandbox is for a pod that has come to a node which says that it is Ready, and has no network.
func (k *kubelet) refuseSandbox(p *pod, broken error) {
	if broken == nil || slices.ContainsFunc(p.containers, func(c *container) bool { return !c.started.IsZero() }) {
		return
	}
	k.say("NetworkPlugin cni failed to set up pod %q network: %v", p.object.Name()+"_"+p.object.Namespace(), broken)
	// A 3.9 node's network starts with its kubelet, and no cordon keeps a DaemonSet's pods away.
	if owner, _, _ := p.object.Controller(); k.release != oldRelease && owner != "DaemonSet" && !p.static {
		k.Log.Record(audit.NoNetwork, k.Host.Name, "pod %s came to a Ready node that has no network: %v", p.object.Key(), broken)
	}
}

// stop ends the pod in the background and says whether it has ended.
func (k *kubelet) stop(p *pod) bool {
	if p.stopping.IsZero() {
		p.stopping, p.stopped = time.Now(), make(chan struct{})
		go k.stopContainers(p)
	}
	select {
	case <-p.stopped:
		return p.real || k.passed(k.after(p.stopping, stopDelay))
	default:
		return k.passed(k.after(time.Now(), 5*time.Second))
	}
}

func (k *kubelet) reportPod(p *pod, latest apiserver.Object, network podNetwork) {
	target := k.Store.Get(apiserver.Pods, p.object.Namespace(), p.object.Name())
	if !k.connected || target.UID() != p.object.UID() && target.Annotation(mirrorAnnotation) != p.object.UID() {
		return
	}
	phase, ready := "Running", p.spec.HostNetwork || network.works()
	var statuses []any
	for _, c := range p.containers {
		statuses = append(statuses, c.status())
		ready = ready && c.ready
		if c.started.IsZero() {
			phase = "Pending"
		}
	}
	summary := fmt.Sprint(phase, ready, statuses)
	if p.reported == summary && p.reportedTo == target.UID() && target.Ready() == ready {
		if ready && !p.real && versionOf(target) == versionOf(latest) {
			p.steady = versionOf(target)
		}
		return
	}
	_, err := k.writer.UpdateStatus(apiserver.Pods, target.Namespace(), target.Name(), func(object apiserver.Object) {
		object.Set(phase, "status", "phase")
		object.Set(k.Host.IP, "status", "hostIP")
		object.Set(timestamp(p.admitted), "status", "startTime")
		object.Set(statuses, "status", "containerStatuses")
		if phase == "Running" {
			object.Set(p.ip, "status", "podIP")
		}
		object.SetCondition("Initialized", "True", "", "")
		if ready {
			object.SetCondition("Ready", "True", "", "")
		} else {
			object.SetCondition("Ready", "False", "ContainersNotReady", "")
		}
	})
	if !k.failed("Failed to update status for pod "+target.Key(), err) {
		p.reported, p.reportedTo = summary, target.UID()
	}
}
