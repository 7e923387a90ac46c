package facts

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
)

// ChecksumAnnotation is where the sync pod says which configuration it has put on a node.
const ChecksumAnnotation = "node.openshift.io/md5sum"

// UnreadyPod is the error of a pod that exists and is not ready.
type UnreadyPod struct{ *kube.Pod }

func (e UnreadyPod) Error() string {
	return fmt.Sprintf("pod %s is %s", e.Metadata.ID(), strings.TrimSpace(e.State()))
}

// StaticPodReady returns nil if the node's pod of a component (api, controllers, etcd) is ready.
func StaticPodReady(pods []*kube.Pod, component string) error {
	name := "master-" + component
	return PodReady(pods, name, func(pod *kube.Pod) bool {
		return pod.Metadata.Namespace == "kube-system" && pod.Metadata.Name == name+"-"+pod.Spec.NodeName
	})
}

// StaticPodRuns returns nil if the node's pod of one of the MasterManifests has an image.
func StaticPodRuns(pods []*kube.Pod, manifest, image string) error {
	for _, pod := range pods {
		if isStaticPod(pod, manifest) && pod.Spec.Image() == image {
			return nil
		}
	}
	return fmt.Errorf("the node has no %s pod of %s", staticPodNames[manifest], image)
}

var staticPodNames = map[string]string{APIManifest: "master-api", ControllersManifest: "master-controllers"}

func isStaticPod(pod *kube.Pod, manifest string) bool {
	return pod.Metadata.Namespace == "kube-system" && pod.Metadata.Name == staticPodNames[manifest]+"-"+pod.Spec.NodeName
}

// PodReady returns nil if the first pod that passes a test is ready.
func PodReady(pods []*kube.Pod, name string, is func(*kube.Pod) bool) error {
	i := slices.IndexFunc(pods, is)
	if i < 0 {
		return fmt.Errorf("the node has no %s pod", name)
	}
	if !pods[i].Ready() {
		return UnreadyPod{pods[i]}
	}
	return nil
}

// Working is what a node needs to count as working. Every wait and every verification uses it.
type Working struct {
	Release *release.Release
	// Config is the node-config.yaml that the sync pod must have put on the node, unless Group is empty.
	Group, Config string
}

// NodeWorks returns nil if the host's node works. Otherwise it names the first thing missing, in the order of a node's start.
func (h *Host) NodeWorks(node *kube.Node, pods []*kube.Pod, want Working) error {
	if !node.Runs(want.Release.Kubernetes) {
		return fmt.Errorf("the node reports kubelet %s, not %s", node.Status.NodeInfo.KubeletVersion, want.Release.Kubernetes)
	}
	var sets []kube.Ref
	if want.Release.After(release.Oldest) {
		sets = h.DaemonSets()
	}
	for _, set := range sets {
		if err := PodReady(pods, set.Name, func(pod *kube.Pod) bool { return pod.BelongsTo(set) }); err != nil {
			return err
		}
	}
	if want.Group != "" && node.Metadata.Annotations[ChecksumAnnotation] != checksum(h.SyncedContent(want.Config)) {
		return fmt.Errorf("the sync pod has not put the configuration of %s on the node", groupOfConfigMap(want.Group))
	}
	if !node.Ready() {
		return fmt.Errorf("the node is not Ready: %s", node.Status.Conditions.Get("Ready").Message)
	}
	return nil
}

func checksum(config string) string { return fmt.Sprintf("%x", md5.Sum([]byte(config))) }

// KubeletAlive reports whether the host's kubelet runs and still reports to its Node, which may be nil.
func (h *Host) KubeletAlive(node *kube.Node) bool {
	return node != nil && h.Units[h.NodeUnit()].Running() && node.Status.Conditions.Get("Ready").Status != "Unknown"
}

// Reports is true of a Node whose kubelet the masters still hear from, Ready or not.
func Reports(node *kube.Node) bool {
	status := node.Status.Conditions.Get("Ready").Status
	return status == "True" || status == "False"
}
