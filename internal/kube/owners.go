package kube

import (
	"regexp"
	"slices"
	"strings"
)

// replicated lists the resources that keep a number of pods running, and count the ready ones.
var replicated = []Resource{
	DeploymentConfigs, Deployments, ReplicationControllers,
	ResourceOf("apps/v1", "ReplicaSet", "replicasets"), ResourceOf("apps/v1", "StatefulSet", "statefulsets"),
}

// Replicated finds the resource of a kind that keeps a number of pods running.
func Replicated(kind string) (Resource, bool) {
	i := slices.IndexFunc(replicated, func(r Resource) bool { return r.Kind == kind })
	if i < 0 {
		return Resource{}, false
	}
	return replicated[i], true
}

// WorkloadName names what a person deployed. Unlike a pod's name, it outlasts evictions and rollouts.
type WorkloadName struct{ Kind, Namespace, Name string }

func (w WorkloadName) String() string { return w.Kind + " " + w.Namespace + "/" + w.Name }

// Workload is the name of the object as a workload.
func (r Ref) Workload() WorkloadName { return WorkloadName{r.Resource.Kind, r.Namespace, r.Name} }

// scheduledRun is how a CronJob names its Jobs: it adds the Unix time at which each was due.
var scheduledRun = regexp.MustCompile(`^(.+)-\d{10}$`)

// Workload is the pod's topmost controller, or the pod itself if it has none.
func (p *Pod) Workload() WorkloadName {
	owner, meta := p.Controller(), p.Metadata
	config := meta.Labels["deploymentconfig"]
	hash := strings.LastIndex(owner.Name, "-")
	switch {
	case owner.Kind == "":
		return WorkloadName{Pods.Kind, meta.Namespace, meta.Name}
	case owner.Kind == ReplicationControllers.Kind && config != "":
		return WorkloadName{DeploymentConfigs.Kind, meta.Namespace, config}
	case owner.Kind == "ReplicaSet" && meta.Labels["pod-template-hash"] != "" && hash > 0:
		return WorkloadName{Deployments.Kind, meta.Namespace, owner.Name[:hash]}
	case owner.Kind == "Job" && scheduledRun.MatchString(owner.Name):
		return WorkloadName{"CronJob", meta.Namespace, owner.Name[:hash]}
	}
	return WorkloadName{owner.Kind, meta.Namespace, owner.Name}
}
