package change

import (
	"context"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// This file replaces the pods that DaemonSets have on the host's node.

func (e *Env) nodePods(ctx context.Context) ([]*kube.Pod, error) {
	pods, err := e.Observer.API.PodsOn(ctx, e.nodeName())
	return kube.NewPlacement(nil, pods).PodsOn(e.nodeName()), err
}

// deleteNodePods deletes the node's pods that pass a test. A nil grace leaves each its own time to end.
func (e *Env) deleteNodePods(ctx context.Context, test func(*kube.Pod) bool, grace *int) error {
	return e.request(ctx, func(ctx context.Context, api *kube.Client) error {
		pods, err := e.nodePods(ctx)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			if !test(pod) || pod.Metadata.DeletionTimestamp != "" && grace == nil {
				continue
			}
			if err := api.DeletePod(ctx, pod, grace); err != nil {
				return err
			}
		}
		return nil
	})
}

// DeleteNodePods deletes the pods that some DaemonSets have on the host's node, at once: its
// kubelet is stopped, and would never confirm the deletion.
type DeleteNodePods struct{ Sets []kube.Ref }

func (c DeleteNodePods) Describe() Description {
	description := Description{Action: "delete", Target: "the node's pods of"}
	for _, set := range c.Sets {
		description.Edits = append(description.Edits, set.String())
	}
	return description
}

func (c DeleteNodePods) Apply(ctx context.Context, env *Env) error {
	return env.deleteNodePods(ctx, func(pod *kube.Pod) bool { return pod.BelongsTo(c.Sets...) }, new(0))
}

// RenewNodePods replaces the node's sync and network pods that have another image than their DaemonSet.
type RenewNodePods struct{}

func (RenewNodePods) Describe() Description {
	return Description{Action: "delete", Target: "the node's sync and network pods that run another image than their DaemonSet names"}
}

func (RenewNodePods) Apply(ctx context.Context, env *Env) error {
	return env.deleteNodePods(ctx, env.outdated, nil)
}

// outdated reports whether a pod is a sync or network pod that does not run its wanted image.
func (e *Env) outdated(pod *kube.Pod) bool {
	return pod.BelongsTo(e.Host.DaemonSets()...) && pod.Spec.Image() != e.Cluster.PodImage(e.Cluster.API.DaemonSets[pod.Controller().Name])
}

// RenewNetworkPods replaces the node's outdated ovs and sdn pods, in that order, and waits for the new ones.
type RenewNetworkPods struct{}

func (RenewNetworkPods) Describe() Description {
	return Description{Action: "delete", Target: "the node's ovs and sdn pods that run an old image, and wait for the new ones"}
}

func (RenewNetworkPods) Apply(ctx context.Context, env *Env) error {
	for _, ref := range facts.NetworkSets {
		set, exists := env.Cluster.API.DaemonSets[ref.Name]
		if !exists {
			continue
		}
		old := func(pod *kube.Pod) bool { return pod.BelongsTo(ref) && facts.Outdated(pod, set) }
		if err := env.deleteNodePods(ctx, old, nil); err != nil {
			return err
		}
		err := env.Await(ctx, func(ctx context.Context) error {
			pods, err := env.nodePods(ctx)
			if err != nil {
				return err
			}
			return facts.PodReady(pods, ref.Name, func(pod *kube.Pod) bool { return pod.BelongsTo(ref) && !old(pod) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}
