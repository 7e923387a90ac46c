package facts

import (
	"cmp"
	"crypto/md5"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/nodegroup"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// ChecksumAnnotation is where the sync pod says which configuration it has put on a node.
const ChecksumAnnotation = "node.openshift.io/md5sum"

// UnreadyPod is the error of a pod that exists and is not ready.
type UnreadyPod struct{ *kube.Pod }

func (e UnreadyPod) Error() string {
	return fmt.Sprintf("pod %s is %s", e.Metadata.ID(), strings.TrimSpace(e.State()))
}

// NodeWorks returns nil if the host's node works at its Release, and otherwise the first thing that it
// lacks, in the order in which they come about.
func (h *Host) NodeWorks(node *kube.Node, pods []*kube.Pod, group kube.ConfigMap) error {
	if err := h.nodeHasPods(node, pods); err != nil {
		return err
	}
	wanted := fmt.Sprintf("%x", md5.Sum([]byte(h.SyncedContent(group.Data[nodegroup.NodeConfigKey]))))
	if node.Metadata.Annotations[ChecksumAnnotation] != wanted {
		return fmt.Errorf("the sync pod has not put the configuration of %s on the node", h.Group)
	}
	return nodeReady(node)
}

// NodeRuns is NodeWorks on whichever configuration.
func (h *Host) NodeRuns(node *kube.Node, pods []*kube.Pod) error {
	return cmp.Or(h.nodeHasPods(node, pods), nodeReady(node))
}

func (h *Host) nodeHasPods(node *kube.Node, pods []*kube.Pod) error {
	if wanted := settings.KubernetesOf(h.Release()); !node.Runs(wanted) {
		return fmt.Errorf("the node reports kubelet %s, not %s", node.Status.NodeInfo.KubeletVersion, wanted)
	}
	for _, set := range h.DaemonSets() {
		if err := podReady(pods, set.Name, func(pod *kube.Pod) bool { return pod.BelongsTo(set) }); err != nil {
			return err
		}
	}
	return nil
}

// OldNodeWorks returns nil if a node works at 3.9.
func OldNodeWorks(node *kube.Node) error {
	if !node.Runs(settings.FromKubernetes) {
		return fmt.Errorf("the node reports kubelet %s, not %s", node.Status.NodeInfo.KubeletVersion, settings.FromKubernetes)
	}
	return nodeReady(node)
}

func nodeReady(node *kube.Node) error {
	if !node.Ready() {
		return fmt.Errorf("the node is not Ready: %s", node.Status.Conditions.Get("Ready").Message)
	}
	return nil
}

// StaticPodReady returns nil if the node's pod of a component (api, controllers, etcd) is ready.
func StaticPodReady(pods []*kube.Pod, component string) error {
	name := "master-" + component
	return podReady(pods, name, func(pod *kube.Pod) bool {
		return pod.Metadata.Namespace == "kube-system" && pod.Metadata.Name == name+"-"+pod.Spec.NodeName
	})
}

// StaticPodRuns returns nil if the node's pod of one of the MasterManifests has an image.
func StaticPodRuns(pods []*kube.Pod, manifest, image string) error {
	name := map[string]string{APIManifest: "master-api", ControllersManifest: "master-controllers"}[manifest]
	for _, pod := range pods {
		if pod.Metadata.ID() == "kube-system/"+name+"-"+pod.Spec.NodeName && pod.Spec.Image() == image {
			return nil
		}
	}
	return fmt.Errorf("the node has no %s pod of %s", name, image)
}

func podReady(pods []*kube.Pod, name string, is func(*kube.Pod) bool) error {
	i := slices.IndexFunc(pods, is)
	if i < 0 {
		return fmt.Errorf("the node has no %s pod", name)
	}
	if !pods[i].Ready() {
		return UnreadyPod{pods[i]}
	}
	return nil
}

// IsRelease reports whether a version such as "v3.10.0+0c4577e-1" belongs to a release.
func IsRelease(version, release string) bool { return strings.HasPrefix(version, "v"+release+".") }
