//go:build linux

package node

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	api "github.com/okdup/okdup/internal/feature/lab/apiserver"
	simulated "github.com/okdup/okdup/internal/feature/lab/kubelet"
	"github.com/okdup/okdup/test/e2e/internal/docker"
	"github.com/okdup/okdup/test/e2e/internal/kubeapi"
	"github.com/okdup/okdup/test/e2e/internal/system"
)

// The labels by which a kubelet finds its containers again, and by which the master-* scripts do.
const (
	nameLabel      = "io.kubernetes.container.name"
	podLabel       = "io.kubernetes.pod.name"
	namespaceLabel = "io.kubernetes.pod.namespace"
	uidLabel       = "io.kubernetes.pod.uid"
	sourceLabel    = "annotation.kubernetes.io/config.source"
	restartsLabel  = "annotation.io.kubernetes.container.restartCount"
	preStopLabel   = "annotation.io.kubernetes.container.preStopHandler"
	graceLabel     = "annotation.io.kubernetes.pod.terminationGracePeriod"

	sandboxName = "POD"
)

func isStatic(pod api.Object) bool { return pod.Annotation("kubernetes.io/config.source") == "file" }

func (k *kubelet) poke() {
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *kubelet) runPods(ctx context.Context) {
	defer k.bound.Subscribe(func(api.Event) { k.poke() })()
	feed := k.api.Follow(ctx, k.bound, api.Pods, "spec.nodeName="+k.name, func(err error) { system.Failed("Watching pods", err) })
	for ticks := time.Tick(time.Second); ctx.Err() == nil; {
		k.pass(ctx, feed.Listed())
		select {
		case <-ticks:
		case <-k.wake:
		case <-ctx.Done():
		}
	}
}

// pass compares the pods that are wanted with the containers that there are. Until the API has
// been heard from, the pods that came from it stay as they are.
func (k *kubelet) pass(ctx context.Context, heard bool) {
	// A worker that is busy now may finish before its turn, and would then act on a stale list.
	busy := map[string]bool{}
	for uid, w := range k.workers {
		busy[uid] = w.busy.Load()
	}
	containers, err := docker.List()
	if system.Failed("Listing containers", err) {
		return
	}
	present := map[string][]docker.Container{}
	for _, c := range containers {
		// The others are from "docker run".
		if uid := c.Labels[uidLabel]; uid != "" {
			present[uid] = append(present[uid], c)
		}
	}
	static, inAPI := k.staticPods(), k.bound.List(api.Pods, "")
	wanted := map[string]api.Object{}
	for _, pod := range static {
		wanted[pod.UID()] = pod
	}
	for _, pod := range inAPI {
		if pod.Annotation(api.MirrorAnnotation) == "" && !pod.Terminating() && !pod.Finished() {
			wanted[pod.UID()] = pod
		}
	}
	if heard && k.mirroring.TryLock() {
		go func() {
			defer k.mirroring.Unlock()
			k.syncAPI(ctx, static, inAPI, present)
		}()
	}

	dispatch := func(uid string, work func(*worker)) {
		if k.workers[uid] == nil {
			k.workers[uid] = &worker{kubelet: k, uid: uid, states: map[string]*state{}}
		}
		if w := k.workers[uid]; !busy[uid] {
			w.busy.Store(true)
			go func() { defer w.busy.Store(false); work(w) }()
		}
	}
	leaving := map[string]bool{}
	for uid, own := range present {
		if labels := own[0].Labels; wanted[uid] == nil && (heard || labels[sourceLabel] == "file") {
			leaving[labels[namespaceLabel]+"/"+labels[podLabel]] = true
			dispatch(uid, func(w *worker) { w.tearDown(ctx, own) })
		}
	}
	var network error
	if k.usesCNI() {
		network = callCNI()
	}
	for uid, pod := range wanted {
		if !leaving[pod.Key()] {
			dispatch(uid, func(w *worker) { w.sync(ctx, pod, present[uid], network) })
		}
	}
	for uid := range k.workers {
		if !busy[uid] && wanted[uid] == nil && present[uid] == nil {
			delete(k.workers, uid)
		}
	}
}

// staticPods reads every file in the manifest folder but dot-files, whatever its name ends in.
func (k *kubelet) staticPods() (pods []api.Object) {
	dir := k.flags.Get("pod-manifest-path", "")
	if dir == "" {
		return nil
	}
	entries, err := os.ReadDir(dir)
	system.Failed("Unable to read manifest path", err)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if strings.HasPrefix(entry.Name(), ".") || err != nil {
			continue
		}
		pod, err := simulated.ParseStatic(content, k.name, k.release)
		if !system.Failed("Can't process manifest file "+entry.Name(), err) && !slices.ContainsFunc(pods, func(p api.Object) bool { return p.Key() == pod.Key() }) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// syncAPI makes the API show the static pods, and finishes the deletion of pods that have stopped.
func (k *kubelet) syncAPI(ctx context.Context, static, inAPI []api.Object, present map[string][]docker.Container) {
	mirrored := map[string]bool{}
	for _, pod := range inAPI {
		switch hash := pod.Annotation(api.MirrorAnnotation); {
		case hash == "" && (!pod.Terminating() || present[pod.UID()] != nil):
		case hash != "" && !pod.Terminating() && slices.ContainsFunc(static, func(p api.Object) bool { return p.UID() == hash }):
			mirrored[hash] = true
		default:
			if _, err := k.api.Do(ctx, http.MethodDelete, kubeapi.Path(api.Pods, pod.Namespace(), pod.Name()), kubeapi.DeleteOptions(pod, new(0))); !api.IsNotFound(err) {
				system.Failed("Failed to delete pod "+pod.Key(), err)
			}
		}
	}
	for _, pod := range static {
		if !mirrored[pod.UID()] {
			mirror := pod.Clone()
			mirror.Remove("metadata", "uid")
			mirror.Set(pod.UID(), "metadata", "annotations", api.MirrorAnnotation)
			_, err := k.api.Create(ctx, mirror)
			system.Failed("Failed creating a mirror pod for "+pod.Name(), err)
		}
	}
}
