package kube

import (
	"context"
	"slices"
)

// EditNode gives a Node the taints and labels of another, and sets an annotation, or removes it if value is nil.
// It fails with a conflict if the Node has changed since it was read, because the list of taints is replaced whole.
func (c *Client) EditNode(ctx context.Context, read, edited *Node, annotation string, value *string) error {
	labels := map[string]*string{}
	for key := range read.Metadata.Labels {
		if _, kept := edited.Metadata.Labels[key]; !kept {
			labels[key] = nil
		}
	}
	for key, value := range edited.Metadata.Labels {
		if old, had := read.Metadata.Labels[key]; !had || old != value {
			labels[key] = &value
		}
	}
	metadata := map[string]any{"resourceVersion": read.Metadata.ResourceVersion, "labels": labels, "annotations": map[string]*string{annotation: value}}
	patch := map[string]any{"metadata": metadata, "spec": map[string]any{"taints": edited.Spec.Taints}}
	return c.Merge(ctx, Nodes.Ref("", read.Metadata.Name).Path(), patch)
}

// ExpelledBy reports whether a change of its Node's taints and labels ends the pod, with no regard for its budget or its data.
// A NoExecute taint has it deleted. If its selector no longer matches, its DaemonSet deletes it, or the kubelet's next start ends it.
func (p *Pod) ExpelledBy(before, after *Node) bool {
	if !p.Scheduled() {
		return false
	}
	evicts := func(taint Taint) bool {
		return taint.Effect == "NoExecute" && !slices.Contains(before.Spec.Taints, taint) && !p.Spec.outlasts(taint)
	}
	return slices.ContainsFunc(after.Spec.Taints, evicts) || p.Spec.Chooses(before.Metadata.Labels) && !p.Spec.Chooses(after.Metadata.Labels)
}

// ShutOutBy reports whether such a change keeps the pod's successor off the Node.
func (p *Pod) ShutOutBy(before, after *Node) bool {
	return p.Scheduled() && p.Spec.Allows(before) && !p.Spec.Allows(after)
}

// Scheduled reports whether the pod is at work by the cluster's choice. A static pod is not, and tolerates every NoExecute taint.
func (p *Pod) Scheduled() bool {
	return p.Metadata.DeletionTimestamp == "" && (p.Drains() || p.Controller().Kind == "DaemonSet" && !p.Finished())
}

// outlasts goes by the first toleration that matches, as the taint manager does. One with a time only puts the deletion off.
func (s PodSpec) outlasts(taint Taint) bool {
	i := slices.IndexFunc(s.Tolerations, func(t Toleration) bool { return t.tolerates(taint) })
	return i >= 0 && s.Tolerations[i].TolerationSeconds == nil
}
