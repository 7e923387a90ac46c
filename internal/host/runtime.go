package host

import (
	"strings"

	"github.com/okdup/okdup/internal/remote"
)

// Runtime is what runs a node's pods.
type Runtime string

// The runtimes.
const (
	Docker Runtime = "Docker"
	CRIO   Runtime = "CRI-O"
)

// Pull makes sure that the runtime has the images.
func (r Runtime) Pull(images ...string) remote.Command {
	if r == CRIO {
		return script("crio-pull", images...)
	}
	return PullImages(images...)
}

// Stop stops the containers that have a name in their pod. Without a name it stops all that the kubelet
// started, except GlusterFS's under Docker.
func (r Runtime) Stop(name string) remote.Command {
	if r == CRIO {
		return script("crio-stop", name)
	}
	return script("stop-containers", name)
}

// WipeCRIO ends a stopped CRI-O's containers, and deletes its images.
func WipeCRIO() remote.Command { return script("crio-wipe") }

// SnapshotInside runs a command that writes a snapshot where etcd's container can, and moves it to target.
func SnapshotInside(written, target string, command []string) remote.Command {
	return script("snapshot-inside", append([]string{written, target}, command...)...)
}

// MayStillPull covers what Docker knows and skopeo does not: its own list of registries, and those that it trusts.
func MayStillPull(image, reason string) bool {
	registry, _, _ := strings.Cut(image, "/")
	return !strings.ContainsAny(registry, ".:") || strings.Contains(reason, "x509:") || strings.Contains(reason, "HTTP response to HTTPS client")
}
