package facts

import (
	"context"
	"sync"

	"github.com/okdup/okdup/internal/kube"
)

// EtcdDown reports whether the host is a member that is not known to be part of a quorum.
func (h *Host) EtcdDown() bool { return h.Etcd && (!h.Readable() || h.Member.Err != nil) }

// APIDown reports whether the host is a master whose API is not known to be ready.
func (h *Host) APIDown() bool { return h.Master && (!h.Readable() || h.ControlPlane.APIErr != nil) }

// KubeletDown reports whether the host is a node whose service is not known to run.
func (h *Host) KubeletDown() bool {
	return h.Node && (!h.Readable() || h.Units[h.NodeUnit()].Active != "active" || h.NodeHalfway())
}

// NodeDown asks the host as well as the API, which calls a Node Ready for a while after its kubelet has stopped.
func (c *Cluster) NodeDown(h *Host) bool {
	node := c.NodeOf(h)
	return h.KubeletDown() || node != nil && !node.Ready()
}

// LastLook is the cluster with some hosts read again. Of the API it has only the Nodes, if any master answers.
func (o *Observer) LastLook(ctx context.Context, c *Cluster, again func(*Host) bool) *Cluster {
	var mu sync.Mutex
	last := *c
	o.each(c.Where(again), func(h *Host) {
		fresh := o.Host(ctx, h.Host)
		mu.Lock()
		defer mu.Unlock()
		last = *last.With(fresh)
	})
	last.API = nil
	if len(last.Where((*Host).APIDown)) == len(last.Masters()) {
		return &last
	}
	nodes, err := kube.List[kube.Node](ctx, o.API, kube.Nodes.In(""), nil)
	if err != nil {
		last.APIErr = err
		return &last
	}
	last.API = &API{Nodes: nodes, nodeByName: map[string]*kube.Node{}}
	for i, node := range nodes {
		last.API.nodeByName[node.Metadata.Name] = &nodes[i]
	}
	return &last
}
