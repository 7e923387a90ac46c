package kubelet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/router"
	"github.com/okdup/okdup/internal/feature/lab/servicecatalog"
)

// heldBack leaves an application's container waiting if something keeps it from starting.
func (k *kubelet) heldBack(p *pod, c *container) bool {
	held := k.lacksDisk(p, c) || p.ofCatalog() && k.cannotStart(p, c)
	if held {
		k.passed(k.after(time.Now(), 20*time.Second))
	}
	return held
}

func (p *pod) ofCatalog() bool {
	return len(p.spec.Containers) > 0 && servicecatalog.ComponentOf(p.spec.Containers[0].Image) != ""
}

func (k *kubelet) cannotStart(p *pod, c *container) bool {
	if secret := servicecatalog.MissingSecret(k.Store, p.object); secret != "" {
		c.waiting, c.message = "ContainerCreating", fmt.Sprintf("secrets %q not found", secret)
		return true
	}
	crash := servicecatalog.Crash(k.Store, p.object)
	if crash != "" {
		c.waiting, c.message = "CrashLoopBackOff", crash
		k.Log.Record(audit.CatalogBroken, "", "pod %s cannot start: %s", p.object.Key(), crash)
	}
	return crash != ""
}

func (k *kubelet) lacksDisk(p *pod, c *container) bool {
	holder := k.diskHolder(p.object)
	if holder == nil {
		return false
	}
	_, owner, _ := holder.Controller()
	if _, own, _ := p.object.Controller(); own != owner && k.Store.Get(apiserver.ReplicationControllers, holder.Namespace(), owner).Int("spec", "replicas") > 0 {
		k.Log.Record(audit.DiskContended, "", "pod %s waits for a disk that %s keeps until that very pod is ready", p.object.Key(), holder.Name())
	}
	c.waiting, c.message = "ContainerCreating", fmt.Sprintf("Multi-Attach error: the volume is attached to %s", holder.Str("spec", "nodeName"))
	return true
}

// diskHolder is a running pod on another node with a disk that this one needs too.
func (k *kubelet) diskHolder(pod apiserver.Object) apiserver.Object {
	for _, volume := range pod.List("spec", "volumes") {
		claim := volume.Str("persistentVolumeClaim", "claimName")
		bound := k.Store.Get(apiserver.PersistentVolumes, "", k.Store.Get(apiserver.PersistentVolumeClaims, pod.Namespace(), claim).Str("spec", "volumeName"))
		if !slices.ContainsFunc([]string{"gcePersistentDisk", "cinder", "vsphereVolume"}, func(source string) bool { return bound.Get("spec", source) != nil }) {
			continue
		}
		for _, other := range k.Store.List(apiserver.Pods, pod.Namespace()) {
			if other.Str("status", "phase") == "Running" && other.Str("spec", "nodeName") != k.name &&
				slices.ContainsFunc(other.List("spec", "volumes"), func(v apiserver.Object) bool { return v.Str("persistentVolumeClaim", "claimName") == claim }) {
				return other
			}
		}
	}
	return nil
}

// serveRoutes has a router's pod listen from its start until it is stopped.
func (k *kubelet) serveRoutes(p *pod, c *container) {
	env := map[string]string{}
	for _, variable := range c.Env {
		env[variable.Name] = variable.Value
	}
	if env["ROUTER_SERVICE_NAME"] == "" || !p.spec.HostNetwork {
		return
	}
	stop := router.Serve(k.Machine.Net, k.Store, env)
	forget := context.AfterFunc(k.p.Kernel.Context(), stop)
	p.stopServing = func() { forget(); stop() }
}
