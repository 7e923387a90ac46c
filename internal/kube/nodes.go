package kube

import (
	"context"
	"net/http"
)

// SetUnschedulable cordons or uncordons a node.
func (c *Client) SetUnschedulable(ctx context.Context, node string, unschedulable bool) error {
	return c.Merge(ctx, Nodes.Ref("", node).Path(), map[string]any{"spec": map[string]bool{"unschedulable": unschedulable}})
}

// SetNodeLabel sets a label, or removes it if value is nil.
func (c *Client) SetNodeLabel(ctx context.Context, node, key string, value *string) error {
	return c.Merge(ctx, Nodes.Ref("", node).Path(), map[string]any{"metadata": map[string]any{"labels": map[string]*string{key: value}}})
}

// Evict asks for a pod's removal within its budget. A pod that is gone, or that a new one of the
// same name has replaced, counts as evicted.
func (c *Client) Evict(ctx context.Context, pod *Pod) error {
	select {
	case c.evicting <- struct{}{}:
		defer func() { <-c.evicting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	meta := pod.Metadata
	path := Pods.Ref(meta.Namespace, meta.Name).Path()
	err := c.Create(ctx, path+"/eviction", map[string]any{
		"apiVersion": "policy/v1beta1",
		"kind":       "Eviction",
		"metadata":   map[string]string{"namespace": meta.Namespace, "name": meta.Name},
		// Without deleteOptions, 1.9 kills the pod with no grace period.
		"deleteOptions": map[string]any{"preconditions": map[string]string{"uid": meta.UID}},
	})
	// A race for the pod's budget is a conflict too, so only the pod can tell.
	if HasStatus(err, http.StatusNotFound) || HasStatus(err, http.StatusConflict) {
		if now, findErr := Find[Object](ctx, c, path); findErr == nil && (now == nil || now.Metadata.UID != meta.UID) {
			err = nil
		}
	}
	if err == nil {
		c.noteLeaving(pod)
	}
	return err
}

// ProbeKubelet succeeds when the API reaches the kubelet, which takes its serving certificate.
func (c *Client) ProbeKubelet(ctx context.Context, node string) error {
	_, err := c.GetRaw(ctx, Nodes.Ref("", node).Path()+"/proxy/healthz")
	return err
}
