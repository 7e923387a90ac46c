package change

import (
	"context"
	"fmt"
	"slices"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// RenewNetworkPods replaces the node's outdated ovs and sdn pods, in that order, and waits for the new ones.
type RenewNetworkPods struct{}

func (RenewNetworkPods) Describe() Description {
	return Description{Action: "delete", Target: "the node's ovs and sdn pods that run an old image, and wait for the new ones"}
}

func (RenewNetworkPods) Apply(ctx context.Context, env *Env) error {
	api := env.Observer.API
	return env.Await(ctx, func(ctx context.Context) error {
		pods, err := kube.List[kube.Pod](ctx, api, kube.Pods.In(facts.SDNNamespace), kube.OnNode(env.nodeName()))
		if err != nil {
			return err
		}
		for _, ref := range facts.NetworkSets {
			set, exists := env.Cluster.API.DaemonSets[ref.Name]
			switch i := slices.IndexFunc(pods, func(pod kube.Pod) bool { return pod.BelongsTo(ref) }); {
			case !exists:
			case i < 0:
				return fmt.Errorf("the node has no %s pod", ref.Name)
			case facts.Outdated(&pods[i], set) && pods[i].Metadata.DeletionTimestamp == "":
				old := pods[i].Metadata
				if err := api.Delete(ctx, kube.Pods.Ref(old.Namespace, old.Name).Path(), kube.DeleteOptions{Only: kube.Preconditions{UID: old.UID}}); err != nil {
					return err
				}
				return fmt.Errorf("pod %s is terminating", old.ID())
			case !pods[i].Ready():
				return facts.UnreadyPod{Pod: &pods[i]}
			}
		}
		return nil
	})
}
