package checks

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// EmptyDir is the check that names the data which goes with deleted pods.
const EmptyDir = "empty-dir"

// Removal is the pods that go with a restore of etcd. Its methods add those that the changes' Impact deletes.
type Removal struct {
	// Forgotten holds the pods that go because the snapshot which etcd goes back to lacks them.
	Forgotten []*kube.Pod
	// Strays stand in for those while etcd cannot be read.
	Strays []facts.StrayVolume
}

// undrained reports whether the pod goes in another way than by a drain.
func (r Removal) undrained(c *Checker, pod *kube.Pod) bool {
	return c.Impact.Replaced[pod.Workload()] || slices.Contains(r.Forgotten, pod)
}

// Pods lists those that are deleted, and may have an emptyDir.
func (r Removal) Pods(in Input) []*kube.Pod {
	c := &Checker{Input: in}
	pods := slices.Clone(r.Forgotten)
	if c.API == nil {
		return pods
	}
	for _, h := range c.Where(func(h *facts.Host) bool { return c.Impact.On(h).Drained }) {
		for _, pod := range c.Evicted(h) {
			awaited := pod.Deploys() && !c.ForceDrain
			if len(pod.Spec.EmptyDirs()) > 0 && !awaited && !r.undrained(c, pod) {
				pods = append(pods, pod)
			}
		}
	}
	for i := range c.API.Pods {
		if pod := &c.API.Pods[i]; len(pod.Spec.EmptyDirs()) > 0 && r.undrained(c, pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Staying lists the pods that are still on a host as it reboots.
func (r Removal) Staying(in Input) []*kube.Pod {
	c := &Checker{Input: in}
	if c.API == nil {
		return nil
	}
	rebooted := map[string]bool{}
	evicted := map[string]bool{}
	for _, h := range c.Where(func(h *facts.Host) bool { return h.Node && c.Impact.On(h).Rebooted }) {
		rebooted[h.Kubelet.NodeName] = true
		for _, pod := range c.Evicted(h) {
			evicted[pod.Metadata.UID] = c.Impact.On(h).Drained
		}
	}
	var pods []*kube.Pod
	for i := range c.API.Pods {
		if pod := &c.API.Pods[i]; rebooted[pod.Spec.NodeName] && !evicted[pod.Metadata.UID] {
			pods = append(pods, pod)
		}
	}
	return pods
}

// JudgeReboots takes those of the Staying that have data in memory.
func (r Removal) JudgeReboots(in Input, filled []*kube.Pod, consent bool) diag.Findings {
	if len(filled) == 0 {
		return nil
	}
	c := &Checker{Input: in}
	names := strings.Join(WorkloadsOf(filled), ", ")
	const remedy = "do without the reboot, move the data to a disk, or accept its loss with --delete-emptydir-data"
	switch {
	case consent:
		c.Warn(EmptyDir, nil, "a reboot empties the memory-backed emptyDir volumes of these workloads: "+names, "copy out what you need first")
	case r.sparedByResuming(c, filled):
		c.Warn(EmptyDir, nil, "the run finishes what was interrupted, and stops before a reboot empties the memory-backed emptyDir volumes of these workloads: "+names, remedy)
	default:
		c.findings = append(c.findings, diag.Finding{
			Check: EmptyDir, Severity: diag.Error, Blocking: true, Fix: remedy,
			Message: "a reboot would empty the memory-backed emptyDir volumes of these workloads: " + names,
		})
	}
	return c.findings
}

// WorkloadsOf names the pods' workloads, in order and each once.
func WorkloadsOf(pods []*kube.Pod) []string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Workload().String())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Judge takes those of the Pods that have data. Only --delete-emptydir-data is consent to lose it.
func (r Removal) Judge(in Input, filled []*kube.Pod, consent bool) diag.Findings {
	if len(filled)+len(r.Strays) == 0 {
		return nil
	}
	c := &Checker{Input: in}
	// The list is whole, since it is what the operator consents to.
	listed := WorkloadsOf(filled)
	for _, stray := range r.Strays {
		listed = append(listed, stray.String())
	}
	slices.Sort(listed)
	names := strings.Join(listed, ", ")
	const remedy = "move the data to a persistent volume, or accept its loss with --delete-emptydir-data"
	switch {
	case consent:
		c.Warn(EmptyDir, nil, "the emptyDir data of these workloads is deleted with their pods: "+names, "copy out what you need first")
	case len(r.Strays) == 0 && r.sparedByResuming(c, filled):
		c.Warn(EmptyDir, nil, "the run finishes what was interrupted, and stops before a drain deletes the emptyDir data of these workloads: "+names, remedy)
	default:
		c.findings = append(c.findings, diag.Finding{
			Check: EmptyDir, Severity: diag.Error, Blocking: true, Fix: remedy,
			Message: "the emptyDir data of these workloads would be deleted with their pods: " + names,
		})
	}
	if slices.ContainsFunc(filled, ofRegistry) || slices.ContainsFunc(r.Strays, func(v facts.StrayVolume) bool { return v.Name == "registry-storage" }) {
		c.Refuse("registry-storage", nil, "the registry default/docker-registry keeps its images in an emptyDir, so replacing its pod deletes every image that was pushed to it",
			"give it a persistent volume and copy the images over, or accept their loss with --delete-emptydir-data --skip-check registry-storage")
	}
	return c.findings
}

// ofRegistry reports whether a pod is the registry's, from the pod alone.
func ofRegistry(pod *kube.Pod) bool {
	return pod.Metadata.Namespace == "default" && pod.Metadata.Labels["deploymentconfig"] == "docker-registry"
}

// sparedByResuming reports whether an interrupted host can be finished first. The later drains look for themselves.
func (r Removal) sparedByResuming(c *Checker, filled []*kube.Pod) bool {
	interrupted := map[string]bool{}
	for _, h := range c.Nodes() {
		if c.Chosen(h) && c.PartWay(h) {
			interrupted[h.Kubelet.NodeName] = true
		}
	}
	return len(interrupted) > 0 && !slices.ContainsFunc(filled, func(pod *kube.Pod) bool { return interrupted[pod.Spec.NodeName] || r.undrained(c, pod) })
}
