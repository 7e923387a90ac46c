package facts

import (
	"context"

	"github.com/okdup/okdup/internal/kube"
)

// StoreMember is the controller of one Elasticsearch or Cassandra node.
type StoreMember struct {
	Store string
	Ref   kube.Ref
	// Wanted is how many of its pods are to be ready before a drain.
	Replicas, Wanted int
}

// Owns reports whether a pod is one of the member's.
func (m StoreMember) Owns(pod *kube.Pod) bool {
	name := pod.Controller().Name
	if m.Ref.Resource == kube.DeploymentConfigs {
		name = pod.Metadata.Labels["deploymentconfig"]
	}
	return pod.Metadata.Namespace == m.Ref.Namespace && name == m.Ref.Name
}

// Ready counts the member's ready pods. A controller's own count lags behind an eviction.
func (m StoreMember) Ready(pods []kube.Pod) (ready int) {
	for i := range pods {
		if m.Owns(&pods[i]) && pods[i].Ready() {
			ready++
		}
	}
	return ready
}

// StoreMembers lists the members of the databases of logging and metrics. One that is broken
// already is not wanted back.
func (c *Cluster) StoreMembers() []StoreMember {
	if c.API == nil {
		return nil
	}
	members := make([]StoreMember, len(c.API.stores))
	for i, member := range c.API.stores {
		member.Wanted = min(member.Replicas, max(member.Ready(c.API.Pods), c.readyBefore[member.Ref.String()]))
		members[i] = member
	}
	return members
}

// InspectStores settles which members are wanted back. Once the upgrade has begun, one that is not
// ready may only be on its way to another node, and the baseline tells.
func (o *Observer) InspectStores(ctx context.Context, c *Cluster) {
	members, ready := c.StoreMembers(), map[string]int{}
	if len(members) > 0 && !c.MastersUntouched() {
		if before, _ := o.ReadBaseline(ctx, c); before != nil {
			for _, workload := range before.Workloads {
				ready[workload.Name] = workload.Ready
			}
		}
	}
	for _, member := range members {
		ready[member.Ref.String()] = max(ready[member.Ref.String()], member.Wanted)
	}
	c.readyBefore = ready
}

func (api *API) findStores(ctx context.Context, client *kube.Client) error {
	for _, kind := range []struct {
		store, label string
		resource     kube.Resource
	}{
		{"Elasticsearch", "logging-infra=elasticsearch", kube.DeploymentConfigs},
		{"Cassandra", "metrics-infra=hawkular-cassandra", kube.ReplicationControllers},
	} {
		found, err := kube.List[kube.Workload](ctx, client, kind.resource.In(""), kube.Labelled(kind.label))
		if err != nil {
			return err
		}
		for _, w := range found {
			api.stores = append(api.stores, StoreMember{Store: kind.store, Ref: kind.resource.Ref(w.Metadata.Namespace, w.Metadata.Name), Replicas: w.Spec.Replicas})
		}
	}
	return nil
}
