package kubelet

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/link"
	"github.com/okdup/okdup/internal/feature/lab/machine/event"
	"github.com/okdup/okdup/internal/feature/lab/sdn"
)

// Heartbeats and probes follow the real clock, and slow down once nothing has happened for a while.
const (
	busyTick = time.Second
	busyFor  = 10 * time.Second
)

// crowd is how many hosts a lab has before its workers report less often.
const crowd = 50

func (k *kubelet) loop(ready func()) {
	onHost, stopWatching := k.Machine.Events.Watch(k.concerns)
	defer stopWatching()
	// Whoever gives the node another group waits to hear from it, even if that restarts nothing.
	regrouped, stopRegrouping := k.Machine.Events.Watch(func(c event.Change) bool { return c.Name == "/etc/sysconfig/"+k.Cluster.Product.Prefix+"-node" })
	defer stopRegrouping()
	inAPI := k.Store.BellFor(k.name)
	defer inAPI.Close()
	idleTick, busyTick := busyFor, busyTick
	if hosts := len(k.Cluster.Hosts); hosts > crowd && !k.Host.Master {
		idleTick, busyTick = time.Duration(hosts)*busyFor/crowd, 3*busyTick
	}

	var controlPlane <-chan struct{}
	var nextTick time.Time
	timer, lastNews := time.NewTimer(idleTick), time.Now()
	defer timer.Stop()
	for k.p.Context().Err() == nil {
		k.due = time.Time{}
		if k.ticked = !time.Now().Before(nextTick) || controlPlane == nil; k.ticked {
			nextTick = time.Now().Add(busyTick)
			if time.Since(lastNews) > busyFor {
				nextTick = time.Now().Add(busyFor + rand.N(idleTick-busyFor+1))
			}
			controlPlane = k.ControlPlane.Next()
			if k.connect(); !k.connected {
				nextTick = time.Now().Add(min(time.Until(nextTick), busyFor))
			}
		}
		inAPI.Expect(true)
		k.pass(ready)
		inAPI.Expect(k.expecting())

		wakeAt := nextTick
		if !k.due.IsZero() && k.due.Before(wakeAt) {
			wakeAt = k.due
		}
		timer.Reset(time.Until(wakeAt))
		select {
		case <-timer.C:
			continue
		case <-controlPlane:
			if controlPlane = nil; k.connected && !k.Host.Master {
				continue
			}
		case <-regrouped:
			k.awaited, k.heartbeat = time.Now(), time.Now()
		case <-onHost:
		case <-inAPI.Rung():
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

// expecting reports whether a certificate, a token or a volume may be all that something waits for.
func (k *kubelet) expecting() bool {
	for _, p := range k.pods {
		if slices.ContainsFunc(p.containers, func(c *container) bool { return c.waiting != "" }) {
			return true
		}
	}
	return k.clientRequest != nil || k.servingRequest != nil || k.renewal != nil
}
