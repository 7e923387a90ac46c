package facts

import (
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/gluster"
)

const (
	// GlusterLabel is on the GlusterFS pods of every installer's template.
	GlusterLabel = "glusterfs-node"
	GlusterUnit  = "glusterd"
	// glusterIdentity exists whether glusterd runs on the host or in a pod, so it identifies a storage node without the API.
	glusterIdentity = "/var/lib/glusterd/glusterd.info"
)

// Storage reports whether the host is a node that serves GlusterFS bricks.
func (h *Host) Storage() bool {
	return h.Node && (h.Files[glusterIdentity].Exists() || h.Units[GlusterUnit].Running())
}

// Storage is Host.Storage, but also finds GlusterFS pods that keep glusterd.info somewhere else.
func (c *Cluster) Storage(h *Host) bool {
	return h.Storage() || h.Node && c.API != nil && slices.ContainsFunc(c.API.Placement.PodsOn(h.Kubelet.NodeName), ServesBricks)
}

// ServesBricks reports whether a pod is a GlusterFS server.
func ServesBricks(pod *kube.Pod) bool {
	_, labelled := pod.Metadata.Labels[GlusterLabel]
	return labelled && !pod.Finished()
}

// PoolHealth is what a pool said of its started volumes.
type PoolHealth struct {
	Pool string
	// Err is why none of its servers could be asked.
	Err     error
	Volumes []VolumeHealth
}

// VolumeHealth has a nil Err if the volume is healed, or has nothing to heal from.
type VolumeHealth struct {
	gluster.Volume
	Err error
}

// Fault names the first thing that is wrong with the pool.
func (p PoolHealth) Fault() error {
	if p.Err != nil {
		return fmt.Errorf("GlusterFS %s cannot be asked about its volumes: %w", p.Pool, p.Err)
	}
	for _, volume := range p.Volumes {
		if volume.Err != nil {
			return fmt.Errorf("the GlusterFS volume %s of %s is not healthy: %w", volume.Name, p.Pool, volume.Err)
		}
	}
	return nil
}
