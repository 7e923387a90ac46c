package facts

import (
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
)

// NetworkSets are the DaemonSets whose pods cannot restart without cutting off the node's applications.
var NetworkSets = []kube.Ref{ovsSet, sdnSet}

// Outdated reports whether a pod of the set runs another image than the set names. A blank one is still to be filled in by a trigger.
func Outdated(pod *kube.Pod, set kube.DaemonSet) bool {
	image := strings.TrimSpace(set.Spec.Template.Spec.Image())
	return image != "" && pod.Spec.Image() != image
}

// OldNetworkPods lists the sdn and ovs pods that a change to their DaemonSet has left behind on a converted node.
func (c *Cluster) OldNetworkPods(h *Host) []*kube.Pod {
	if c.API == nil || !h.Node || !h.NodeConverted() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.API.Placement.PodsOn(h.Kubelet.NodeName)), func(pod *kube.Pod) bool {
		return !pod.BelongsTo(NetworkSets...) || !Outdated(pod, c.API.DaemonSets[pod.Controller().Name])
	})
}
