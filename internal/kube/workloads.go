package kube

import (
	"fmt"
	"slices"
	"strings"
)

// Pod is a v1 Pod. It shares its maps, slices and PodSpec with other pods, so those must not be changed.
type Pod struct {
	Metadata Meta
	Spec     PlacedSpec
	Status   PodStatus
}

// PlacedSpec is a pod's spec. NodeName is empty until the pod is scheduled.
type PlacedSpec struct {
	NodeName string
	*PodSpec
}

// PodStatus is a v1 PodStatus.
type PodStatus struct {
	Phase             string
	Conditions        Conditions
	ContainerStatuses []struct {
		Name         string
		RestartCount int
		ImageID      string
		State        struct {
			Waiting *struct{ Reason, Message string }
		}
	}
}

// PodSpec is what decides where a pod runs, and what it loses when it moves.
type PodSpec struct {
	NodeSelector   map[string]string
	HostNetwork    bool
	InitContainers []Container
	Containers     []Container
	Tolerations    []Toleration

	TerminationGracePeriodSeconds int64
	PriorityClassName             string
	SecurityContext               struct{ Sysctls []Sysctl }

	Volumes []struct {
		Name     string
		EmptyDir *struct{}
		Secret   struct{ SecretName string }
	}
	Affinity struct {
		NodeAffinity struct {
			Required *struct {
				NodeSelectorTerms []struct{ MatchExpressions []Requirement }
			} `json:"requiredDuringSchedulingIgnoredDuringExecution"`
		}
		PodAntiAffinity struct {
			Required []struct {
				LabelSelector *Selector
				Namespaces    []string
				TopologyKey   string
			} `json:"requiredDuringSchedulingIgnoredDuringExecution"`
		}
	}
}

// Sysctl is a kernel parameter that a pod sets.
type Sysctl struct{ Name string }

// PodTemplate is a v1 PodTemplateSpec.
type PodTemplate struct {
	Metadata Meta
	Spec     PodSpec
}

// Image is the image of the first container.
func (s PodSpec) Image() string {
	if len(s.Containers) == 0 {
		return ""
	}
	return s.Containers[0].Image
}

// SetsVariable reports whether the first container has an environment variable.
func (s PodSpec) SetsVariable(name string) bool {
	return len(s.Containers) > 0 && slices.Contains(s.Containers[0].Env, struct{ Name string }{name})
}

// EmptyDirs names the emptyDir volumes that some container mounts. Nothing can write to any other.
func (s PodSpec) EmptyDirs() []string {
	var names []string
	for _, volume := range s.Volumes {
		mounts := func(c Container) bool { return c.mounts(volume.Name) }
		if volume.EmptyDir != nil && (slices.ContainsFunc(s.Containers, mounts) || slices.ContainsFunc(s.InitContainers, mounts)) {
			names = append(names, volume.Name)
		}
	}
	return names
}

// Container is one container of a pod.
type Container struct {
	Name         string
	Image        string
	Env          []struct{ Name string }
	VolumeMounts []struct{ Name, MountPath string }
	Ports        []Port
	Resources    struct{ Requests, Limits map[string]string }

	ImagePullPolicy string
}

func (c Container) mounts(volume string) bool {
	for _, mount := range c.VolumeMounts {
		if mount.Name == volume {
			return true
		}
	}
	return false
}

// Port is a container's port. HostPort is zero unless it is also one of the node's.
type Port struct {
	HostPort int
	Protocol string
}

// Ready reports whether the pod serves and is not on its way out.
func (p *Pod) Ready() bool {
	return p.Status.Conditions.True("Ready") && p.Metadata.DeletionTimestamp == ""
}

// State says in a few words why a pod is not ready.
func (p *Pod) State() string {
	for _, container := range p.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			return strings.TrimSpace(waiting.Reason + " " + waiting.Message)
		}
	}
	if scheduled := p.Status.Conditions.Get("PodScheduled"); scheduled.Status == "False" {
		return strings.TrimSpace(scheduled.Reason + " " + scheduled.Message)
	}
	return p.Status.Phase + ", not ready"
}

// Controller is the zero Owner for a pod that nothing would recreate.
func (p *Pod) Controller() Owner {
	if i := slices.IndexFunc(p.Metadata.OwnerReferences, func(o Owner) bool { return o.Controller }); i >= 0 {
		return p.Metadata.OwnerReferences[i]
	}
	return Owner{}
}

// BelongsTo reports whether one of these DaemonSets made the pod.
func (p *Pod) BelongsTo(sets ...Ref) bool {
	return p.Controller().Kind == "DaemonSet" && slices.Contains(sets, DaemonSets.Ref(p.Metadata.Namespace, p.Controller().Name))
}

// ImageID is the runtime's name for the image that the first container runs. It is empty while that waits.
func (p *Pod) ImageID() string {
	for _, status := range p.Status.ContainerStatuses {
		if len(p.Spec.Containers) > 0 && status.Name == p.Spec.Containers[0].Name && status.State.Waiting == nil {
			return status.ImageID
		}
	}
	return ""
}

// Finished reports whether all of the pod's containers have ended for good.
func (p *Pod) Finished() bool { return p.Status.Phase == "Succeeded" || p.Status.Phase == "Failed" }

// Drains reports whether a drain has to move the pod. A DaemonSet is matched by kind alone, since
// 1.9 names extensions/v1beta1 as its pods' owner whichever version made it.
func (p *Pod) Drains() bool {
	_, mirror := p.Metadata.Annotations["kubernetes.io/config.mirror"]
	return !mirror && !p.Finished() && p.Controller().Kind != "DaemonSet"
}

// Deploys reports whether the pod carries out a DeploymentConfig's rollout. It has no controller, and
// ends by itself; evicting it would fail the rollout.
func (p *Pod) Deploys() bool { return p.Metadata.Labels["openshift.io/deployer-pod-for.name"] != "" }

// Workload is a Deployment, DeploymentConfig or ReplicationController.
type Workload struct {
	Metadata Meta
	Spec     struct {
		Replicas int
		Triggers []Trigger
		Template PodTemplate
	}
	Status struct {
		ObservedGeneration int64
		LatestVersion      int
		Replicas           int
		UpdatedReplicas    int
		ReadyReplicas      int
		AvailableReplicas  int
	}
}

// Image is the image of the first container.
func (w *Workload) Image() string { return w.Spec.Template.Spec.Image() }

// RolledOut returns nil once every replica is new and available, and otherwise what is missing.
func (w *Workload) RolledOut() error {
	status := w.Status
	switch {
	case status.ObservedGeneration < w.Metadata.Generation:
		return fmt.Errorf("the controller has not seen the change to %s", w.Metadata.ID())
	case status.UpdatedReplicas < w.Spec.Replicas || status.Replicas > status.UpdatedReplicas:
		return fmt.Errorf("%s has %d new pods of %d, and %d old ones", w.Metadata.ID(), status.UpdatedReplicas, w.Spec.Replicas, status.Replicas-status.UpdatedReplicas)
	case status.AvailableReplicas < w.Spec.Replicas:
		return fmt.Errorf("%s has %d of %d pods available", w.Metadata.ID(), status.AvailableReplicas, w.Spec.Replicas)
	}
	return nil
}

// DaemonSet is an apps/v1 DaemonSet.
type DaemonSet struct {
	Metadata Meta
	Spec     struct {
		UpdateStrategy struct{ Type string }
		Template       struct{ Spec PodSpec }
	}
}

// Ref names the DaemonSet.
func (d DaemonSet) Ref() Ref { return DaemonSets.Ref(d.Metadata.Namespace, d.Metadata.Name) }

// DisruptionBudget is a policy/v1beta1 PodDisruptionBudget.
type DisruptionBudget struct {
	Metadata Meta
	Spec     struct{ Selector *Selector }
	Status   struct {
		DisruptionsAllowed int
		CurrentHealthy     int
		DesiredHealthy     int
		ExpectedPods       int
	}
}

// Covers reports whether the budget guards the pod. In v1beta1 an empty selector matches nothing.
func (b *DisruptionBudget) Covers(pod *Pod) bool {
	selector := b.Spec.Selector
	return b.Metadata.Namespace == pod.Metadata.Namespace && selector != nil &&
		len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 && selector.Matches(pod.Metadata.Labels)
}

// Trigger starts a DeploymentConfig's rollouts.
type Trigger struct{ Type string }
