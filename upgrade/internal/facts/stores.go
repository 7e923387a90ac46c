package facts

import (
	"github.com/okdup/okdup/internal/kube"
)

// DatabaseMember is the controller of one Elasticsearch or Cassandra node.
type DatabaseMember struct {
	Store string
	Ref   kube.Ref
	// Wanted is how many of its pods are to be ready before a drain.
	Replicas, Wanted int
}

// Owns reports whether a pod is one of the member's.
func (m DatabaseMember) Owns(pod *kube.Pod) bool {
	name := pod.Controller().Name
	if m.Ref.Resource == kube.DeploymentConfigs {
		name = pod.Metadata.Labels["deploymentconfig"]
	}
	return pod.Metadata.Namespace == m.Ref.Namespace && name == m.Ref.Name
}

// Ready counts the member's ready pods. A controller's own count lags behind an eviction.
func (m DatabaseMember) Ready(pods []kube.Pod) (ready int) {
	for i := range pods {
		if m.Owns(&pods[i]) && pods[i].Ready() {
			ready++
		}
	}
	return ready
}

// DatabaseMembers lists the members of Elasticsearch and Cassandra. Wanted leaves out the pods that were
// not ready before the operation either, so that no drain waits for those.
func (c *Cluster) DatabaseMembers() []DatabaseMember {
	if c.API == nil {
		return nil
	}
	members := make([]DatabaseMember, len(c.API.Stores))
	for i, member := range c.API.Stores {
		member.Wanted = min(member.Replicas, max(member.Ready(c.API.Pods), c.DatabasesReady[member.Ref.String()]))
		members[i] = member
	}
	return members
}
