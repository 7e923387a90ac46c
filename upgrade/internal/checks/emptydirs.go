package checks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/okdup/okdup/diag"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// EmptyDir is the check that names the data which goes with deleted pods.
const EmptyDir = "empty-dir"

// Removal is the ways in which a run's changes delete pods.
type Removal struct {
	// Drained is keyed by host.
	Drained map[string]bool
	// Replaced holds the workloads that are rolled out.
	Replaced map[kube.WorkloadName]bool
	// Since, unless it is zero, is the time of the snapshot that etcd goes back to. It lacks the pods that were made later.
	Since time.Time
}

// undrained reports whether the pod goes in another way than by a drain.
func (r Removal) undrained(pod *kube.Pod) bool {
	if r.Replaced[pod.Workload()] {
		return true
	}
	if r.Since.IsZero() || !pod.Drains() {
		return false
	}
	made, err := time.Parse(time.RFC3339, pod.Metadata.CreationTimestamp)
	return err != nil || !made.Before(r.Since.Truncate(time.Second))
}

// Pods lists those that are deleted, and have an emptyDir.
func (r Removal) Pods(in Input) []*kube.Pod {
	j := &judge{Input: in}
	var pods []*kube.Pod
	for _, h := range j.Where(func(h *facts.Host) bool { return r.Drained[h.Name] }) {
		for _, pod := range j.evicted(h) {
			awaited := pod.Deploys() && !j.ForceDrain
			if len(pod.Spec.EmptyDirs()) > 0 && !awaited && !r.undrained(pod) {
				pods = append(pods, pod)
			}
		}
	}
	for i := range j.API.Pods {
		if pod := &j.API.Pods[i]; len(pod.Spec.EmptyDirs()) > 0 && r.undrained(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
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
	if len(filled) == 0 {
		return nil
	}
	j := &judge{Input: in}
	// The list is whole, since it is what the operator consents to.
	names := strings.Join(WorkloadsOf(filled), ", ")
	const remedy = "move the data to a persistent volume, or accept its loss with --delete-emptydir-data"
	switch {
	case consent:
		j.warn(EmptyDir, nil, "the emptyDir data of these workloads is deleted with their pods: "+names, "copy out what you need first")
	case r.sparedByResuming(j, filled):
		j.warn(EmptyDir, nil, "the run finishes what was interrupted, and stops before a drain deletes the emptyDir data of these workloads: "+names, remedy)
	default:
		j.findings = append(j.findings, diag.Finding{
			Check: EmptyDir, Severity: diag.Error, Firm: true, Fix: remedy,
			Message: "the emptyDir data of these workloads would be deleted with their pods: " + names,
		})
	}
	for _, addOn := range j.AddOns() {
		if addOn.Kind == facts.Registry && slices.ContainsFunc(filled, addOn.Owns) {
			j.refuse("registry-storage", nil, fmt.Sprintf("the registry %s keeps its images in an emptyDir, so replacing its pod deletes every image that was pushed to it", addOn.Metadata.ID()),
				"give it a persistent volume and copy the images over, or accept their loss with --delete-emptydir-data --skip-check registry-storage")
		}
	}
	return j.findings
}

// sparedByResuming reports whether an interrupted host can be finished first. The later drains look for themselves.
func (r Removal) sparedByResuming(j *judge, filled []*kube.Pod) bool {
	interrupted := map[string]bool{}
	for _, h := range j.Nodes() {
		if j.Chosen(h) && j.PartWay(h) {
			interrupted[h.Kubelet.NodeName] = true
		}
	}
	return len(interrupted) > 0 && !slices.ContainsFunc(filled, func(pod *kube.Pod) bool { return interrupted[pod.Spec.NodeName] || r.undrained(pod) })
}
