package facts

import "github.com/okdup/okdup/internal/kube"

// Ahead holds the objects that a later release may treat differently.
type Ahead struct {
	Templates []PodTemplate
	// Constraints are the security context constraints.
	Constraints []kube.Object
	Autoscalers []kube.Object
	// PriorityClasses is read only if a pod or a template names one.
	PriorityClasses []kube.Object
}

// PodTemplate is what a workload makes its pods from.
type PodTemplate struct {
	Of kube.WorkloadName
	kube.PodTemplate
}

// PodTemplates lists the workloads' templates, if those were read, and then each unfinished pod as its workload's.
func (c *Cluster) PodTemplates() []PodTemplate {
	var all []PodTemplate
	if c.Preflight.Ahead != nil {
		all = append(all, c.Preflight.Ahead.Templates...)
	}
	for i := range c.API.Pods {
		if pod := &c.API.Pods[i]; !pod.Finished() {
			all = append(all, PodTemplate{pod.Workload(), kube.PodTemplate{Metadata: pod.Metadata, Spec: *pod.Spec.PodSpec}})
		}
	}
	return all
}
