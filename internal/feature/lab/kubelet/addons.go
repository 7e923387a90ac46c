package kubelet

import (
	"net/http"
	"slices"
	"time"

	"github.com/okdup/okdup/internal/feature/lab/apiserver"
	"github.com/okdup/okdup/internal/feature/lab/audit"
	"github.com/okdup/okdup/internal/feature/lab/catalog"
	"github.com/okdup/okdup/internal/feature/lab/machine/docker"
)

// storeStartDelay is how long, in simulated time, Elasticsearch and Cassandra take to become ready.
const storeStartDelay = 3 * time.Minute

func (p *pod) servesBricks() bool {
	return slices.ContainsFunc(p.spec.Containers, func(c containerSpec) bool { return catalog.IsGlusterImage(c.Image) })
}

func (p *pod) startDelay() time.Duration {
	if audit.StoreOf(p.object) != "" {
		return storeStartDelay
	}
	return startDelay
}

// restartBricks does to GlusterFS what a kubelet of another release does to the containers that it
// finds: their hash is no longer the one that it works out, so it restarts them.
func (k *kubelet) restartBricks(p *pod) {
	if !k.connected {
		return
	}
	for _, c := range p.containers {
		if c.current != nil && p.release != k.release && p.servesBricks() {
			k.stopContainer(p, c)
		}
	}
	p.release = k.release
}

// serveExec runs a command in a pod's container, and answers with its output and status.
func (k *kubelet) serveExec(w http.ResponseWriter, r *http.Request) {
	found, _ := k.running.Load(r.URL.Query().Get("pod"))
	container, _ := found.(*docker.Container)
	if container == nil || !container.Running() {
		http.Error(w, "container not found", http.StatusNotFound)
		return
	}
	output, code := container.Exec(r.Context(), r.URL.Query()["command"]...)
	_, _ = w.Write(apiserver.Object{"output": output, "exitCode": code}.JSON()) // a client that has gone needs no answer
}
