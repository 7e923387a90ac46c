package kubelet

import (
	"net/http"
	"time"

	"github.com/okdup/okdup/internal/lab/apiserver"
	"github.com/okdup/okdup/internal/lab/link"
	"github.com/okdup/okdup/internal/lab/machine/event"
	"github.com/okdup/okdup/internal/lab/sdn"
)

// Heartbeats and probes follow the real clock, and slow down once nothing has happened for a while.
const (
	busyTick = time.Second
	idleTick = 10 * time.Second
)

func (k *kubelet) loop(ready func()) {
	onHost, stopWatching := k.Machine.Events.Watch(k.concerns)
	defer stopWatching()
	inAPI := make(chan struct{}, 1)
	defer k.Store.Subscribe(func(e apiserver.Event) {
		if k.follows(e) {
			select {
			case inAPI <- struct{}{}:
			default:
			}
		}
	}, apiserver.Pods, apiserver.Nodes, apiserver.CSRs, apiserver.Secrets, apiserver.ConfigMaps)()

	var controlPlane <-chan struct{}
	var nextTick time.Time
	timer, lastNews := time.NewTimer(idleTick), time.Now()
	defer timer.Stop()
	for k.p.Context().Err() == nil {
		k.due = time.Time{}
		if k.ticked = !time.Now().Before(nextTick) || controlPlane == nil; k.ticked {
			nextTick = time.Now().Add(busyTick)
			if time.Since(lastNews) > idleTick {
				nextTick = time.Now().Add(idleTick)
			}
			controlPlane = k.ControlPlane.Next()
			k.connect()
		}
		k.pass(ready)

		wakeAt := nextTick
		if !k.due.IsZero() && k.due.Before(wakeAt) {
			wakeAt = k.due
		}
		timer.Reset(time.Until(wakeAt))
		select {
		case <-timer.C:
			continue
		case <-controlPlane:
			controlPlane = nil
		case <-onHost:
		case <-inAPI:
		case <-k.p.Context().Done():
		}
		if lastNews = time.Now(); time.Until(nextTick) > busyTick {
			nextTick = lastNews.Add(busyTick)
		}
	}
}

func (k *kubelet) pass(ready func()) {
	k.requestCertificates()
	if k.api == nil && !k.BackgroundBootstrap {
		return
	}
	ready()
	var network podNetwork
	if k.flags.Get("network-plugin", "") == "cni" {
		if network.notReady = k.cni.Load(k.p); network.notReady == nil {
			network.broken = k.cni.Check(k.p, k.release != oldRelease && !k.Cluster.OwnOVS)
		}
	}
	k.syncPods(network)
	if k.connected {
		k.reportNode(network.notReady)
	}
}

// podNetwork holds what keeps pods from the network. The node's status shows only notReady.
type podNetwork struct{ notReady, broken error }

func (n podNetwork) works() bool { return n.notReady == nil && n.broken == nil }

// connect finds out whether the API takes this kubelet's word.
func (k *kubelet) connect() {
	if k.api == nil {
		return
	}
	_, err := k.api.Get("/api/v1/nodes/" + k.name)
	if k.connected = err == nil || link.Status(err) == http.StatusNotFound; !k.connected {
		k.say("Error updating node status, will retry: %v", err)
	} else if k.api.User != "system:node:"+k.name {
		k.say("Unable to register node %q with API server: %q cannot modify it", k.name, k.api.User)
		k.connected = false
	}
}

func (k *kubelet) concerns(c event.Change) bool {
	dir := k.flags.Get("pod-manifest-path", "")
	return c.Kind == event.Container || c.Kind == event.Image || c.Name == "docker.service" || c.Name == "cri-o.service" || sdn.Affects(c) || dir != "" && c.Under(dir)
}

func (k *kubelet) follows(e apiserver.Event) bool {
	switch e.Resource {
	case apiserver.Pods:
		return e.Object.Str("spec", "nodeName") == k.name
	case apiserver.Nodes:
		return e.Object.Name() == k.name && e.Type == apiserver.Deleted
	case apiserver.CSRs:
		return e.Type != apiserver.Added
	}
	// A pod may be waiting for this token or volume.
	return e.Type == apiserver.Added
}
