package kube

import (
	"context"
	"maps"
	"net/url"
	"strconv"
	"sync"
	"time"
)

// etcd has no index of pods by node. For each List of one node's pods, an API server reads and decodes every pod
// of the cluster. This file asks the server's cache in its place, as a kubelet does.

const podWatchLife = 15 * time.Second

// nodePods follows the pods of one node.
type nodePods struct {
	*mirror[Pod]
	// leaving holds the UIDs of those that okdup has ended, of which the watch may not have told yet.
	leaving sync.Map
}

func (p Pod) meta() Meta { return p.Metadata }

// CachedPods lists pods from the server's cache, which may lag by a moment.
func (c *Client) CachedPods(ctx context.Context, filter url.Values) ([]Pod, error) {
	cached, err := c.cachedPods(ctx, filter)
	return cached.Items, err
}

func (c *Client) cachedPods(ctx context.Context, filter url.Values) (page[Pod], error) {
	query := url.Values{"resourceVersion": {"0"}}
	maps.Copy(query, filter)
	var cached page[Pod]
	err := c.Get(ctx, Pods.In("")+"?"+query.Encode(), &cached)
	return cached, err
}

// PodsOn is CachedPods for a node that is polled. It starts a watch, which answers the calls that follow.
func (c *Client) PodsOn(ctx context.Context, node string) ([]Pod, error) {
	followed := c.followed(node)
	if followed == nil {
		cached, err := c.cachedPods(ctx, OnNode(node))
		if err != nil {
			return nil, err
		}
		followed = &nodePods{mirror: newMirror(cached.Items, cached.Metadata.ResourceVersion, func(*Pod) bool { return true })}
		followed.watch(ctx, c, Pods.In(""), OnNode(node), podWatchLife)
		c.nodePods.Store(node, followed)
		context.AfterFunc(followed.ended, func() { c.nodePods.CompareAndDelete(node, followed) })
	}
	pods, _ := followed.pods()
	return pods, nil
}

// PodsOnSince lists a node's pods with every change up to a resourceVersion, which may be any object's.
// It reads etcd only if the cache cannot show that it has come so far, as when no pod has changed since.
func (c *Client) PodsOnSince(ctx context.Context, node, version string) ([]Pod, error) {
	if followed := c.followed(node); followed != nil {
		if pods, seen := followed.pods(); reaches(seen, version) {
			return pods, nil
		}
	}
	cached, err := c.cachedPods(ctx, OnNode(node))
	if err != nil || reaches(cached.Metadata.ResourceVersion, version) {
		return cached.Items, err
	}
	return List[Pod](ctx, c, Pods.In(""), OnNode(node))
}

// StopWatching ends the watch that PodsOn has started, if that still runs.
func (c *Client) StopWatching(node string) {
	if followed := c.followed(node); followed != nil {
		followed.end()
	}
}

// reaches compares versions, which up to 1.11 are etcd's revisions.
func reaches(seen, wanted string) bool {
	have, haveErr := strconv.ParseUint(seen, 10, 64)
	want, wantErr := strconv.ParseUint(wanted, 10, 64)
	return haveErr == nil && wantErr == nil && have >= want
}

// followed is nil unless a watch keeps the node's pods current.
func (c *Client) followed(node string) *nodePods {
	if known, found := c.nodePods.Load(node); found && known.(*nodePods).current() {
		return known.(*nodePods)
	}
	return nil
}

func (n *nodePods) pods() (pods []Pod, version string) {
	pods, version = n.list()
	for i := range pods {
		meta := &pods[i].Metadata
		if _, left := n.leaving.Load(meta.UID); left && meta.DeletionTimestamp == "" {
			meta.DeletionTimestamp = time.Now().UTC().Format(time.RFC3339)
		}
	}
	return pods, version
}

// noteLeaving keeps the next poll from taking an ended pod for one that serves.
func (c *Client) noteLeaving(pod *Pod) {
	if followed := c.followed(pod.Spec.NodeName); followed != nil {
		followed.leaving.Store(pod.Metadata.UID, true)
	}
}

// DeletePod spares a new pod of the same name. A nil grace leaves the pod its own time to end.
func (c *Client) DeletePod(ctx context.Context, pod *Pod, grace *int) error {
	meta := pod.Metadata
	err := c.Delete(ctx, Pods.Ref(meta.Namespace, meta.Name).Path(), DeleteOptions{GracePeriodSeconds: grace, Only: Preconditions{UID: meta.UID}})
	if err == nil {
		c.noteLeaving(pod)
	}
	return err
}
