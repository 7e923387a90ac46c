package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
)

// mayHoldData passes over a pod that is ending anyway, and over a build, whose volumes have only a copy of its sources.
func mayHoldData(pod *kube.Pod) bool {
	ending := pod.Finished() || pod.Metadata.DeletionTimestamp != ""
	return len(pod.Spec.EmptyDirs()) > 0 && pod.Spec.NodeName != "" && !ending && pod.Controller().Kind != "Build"
}

// WithData picks the pods that have data in an emptyDir. It asks only the hosts of pods that have such a volume, each
// once. A volume that is not seen to be empty counts as data, and the error tells of the hosts that did not answer.
func (o *Observer) WithData(ctx context.Context, c *facts.Cluster, pods []*kube.Pod) ([]*kube.Pod, error) {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *kube.Pod) bool { return !mayHoldData(pod) })
	if len(pods) == 0 {
		return pods, nil
	}
	onNode := map[string][]*kube.Pod{}
	for _, pod := range pods {
		onNode[pod.Spec.NodeName] = append(onNode[pod.Spec.NodeName], pod)
	}
	var mu sync.Mutex
	var failure error
	empty := map[*kube.Pod]bool{}
	o.each(c.Where(func(h *facts.Host) bool { return h.Node && len(onNode[h.Kubelet.NodeName]) > 0 }), func(h *facts.Host) {
		found, err := o.findEmpty(ctx, h, onNode[h.Kubelet.NodeName])
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(empty, found)
		failure = errors.Join(failure, err)
	})
	return slices.DeleteFunc(pods, func(pod *kube.Pod) bool { return empty[pod] }), failure
}

// WithDataInMemory is WithData for the volumes that a reboot empties. It returns copies of the pods, with only those volumes.
func (o *Observer) WithDataInMemory(ctx context.Context, c *facts.Cluster, pods []*kube.Pod) ([]*kube.Pod, error) {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *kube.Pod) bool { return !mayHoldData(pod) })
	var group errgroup.Group
	group.SetLimit(kube.RequestsAtOnce)
	for i := range pods {
		group.Go(func() (err error) {
			pods[i], err = o.inMemory(ctx, pods[i])
			return err
		})
	}
	unread := group.Wait()
	filled, err := o.WithData(ctx, c, pods)
	return filled, errors.Join(unread, err)
}

// inMemory returns the pod with all its volumes if their media cannot be read.
func (o *Observer) inMemory(ctx context.Context, pod *kube.Pod) (*kube.Pod, error) {
	type volume struct {
		Name     string
		EmptyDir struct{ Medium string }
	}
	live, err := kube.Find[struct{ Spec struct{ Volumes []volume } }](ctx, o.API, kube.Pods.Ref(pod.Metadata.Namespace, pod.Metadata.Name).Path())
	if err != nil {
		return pod, err
	}
	narrowed := *pod
	narrowed.Spec.PodSpec = new(*pod.Spec.PodSpec)
	narrowed.Spec.Volumes = nil
	// A static pod's folder has the kubelet's own id for it.
	narrowed.Metadata.UID = cmp.Or(pod.Metadata.Annotations["kubernetes.io/config.mirror"], pod.Metadata.UID)
	for _, candidate := range pod.Spec.Volumes {
		// The default medium is the disk. The others are memory and huge pages.
		volatile := func(v volume) bool { return v.Name == candidate.Name && v.EmptyDir.Medium != "" }
		if live != nil && slices.ContainsFunc(live.Spec.Volumes, volatile) {
			narrowed.Spec.Volumes = append(narrowed.Spec.Volumes, candidate)
		}
	}
	return &narrowed, nil
}

// findEmpty says of each of a host's pods whether all of its emptyDirs are empty.
func (o *Observer) findEmpty(ctx context.Context, h *facts.Host, pods []*kube.Pod) (map[*kube.Pod]bool, error) {
	root := h.KubeletRoot()
	var folders []string
	var owners []*kube.Pod
	empty := map[*kube.Pod]bool{}
	for _, pod := range pods {
		empty[pod] = true
		for _, volume := range pod.Spec.EmptyDirs() {
			folders = append(folders, path.Join(root, "pods", pod.Metadata.UID, "volumes", "kubernetes.io~empty-dir", volume))
			owners = append(owners, pod)
		}
	}
	fillings, err := host.ReadFillings(ctx, o.Conns[h.Name], folders)
	if err != nil {
		return nil, fmt.Errorf("look into the emptyDir volumes on %s: %w", h.Name, err)
	}
	for i, filling := range fillings {
		// A kubelet makes the folders before it starts a container. So a running pod without one has it somewhere else.
		unmade := filling == host.FolderMissing && owners[i].Status.Phase == "Pending"
		if filling != host.FolderEmpty && !unmade {
			empty[owners[i]] = false
		}
	}
	return empty, nil
}

// StrayVolumes finds the emptyDir data of all pods but the known ones, which are by UID. It needs neither the API nor etcd.
func (o *Observer) StrayVolumes(ctx context.Context, c *facts.Cluster, known map[string]bool) []facts.StrayVolume {
	var strays []facts.StrayVolume
	nodes := c.Nodes()
	for _, listed := range c.Settings.Hosts {
		if listed.Node && !slices.ContainsFunc(nodes, func(h *facts.Host) bool { return h.Name == listed.Name }) {
			strays = append(strays, facts.StrayVolume{Host: listed.Name})
		}
	}
	var mu sync.Mutex
	o.each(nodes, func(h *facts.Host) {
		found, err := o.straysOn(ctx, h, known)
		if err != nil {
			found = []facts.StrayVolume{{Host: h.Name}}
		}
		mu.Lock()
		defer mu.Unlock()
		strays = append(strays, found...)
	})
	return strays
}

func (o *Observer) straysOn(ctx context.Context, h *facts.Host, known map[string]bool) ([]facts.StrayVolume, error) {
	folders, err := host.ListEmptyDirs(ctx, o.Conns[h.Name], h.KubeletRoot())
	folders = slices.DeleteFunc(folders, func(folder string) bool { return known[podOf(folder)] })
	if err != nil || len(folders) == 0 {
		return nil, err
	}
	fillings, err := host.ReadFillings(ctx, o.Conns[h.Name], folders)
	var strays []facts.StrayVolume
	for i, filling := range fillings {
		if filling != host.FolderEmpty && filling != host.FolderMissing {
			strays = append(strays, facts.StrayVolume{Host: h.Name, Pod: podOf(folders[i]), Name: path.Base(folders[i])})
		}
	}
	return strays, err
}

// podOf takes the UID out of ROOT/pods/UID/volumes/PLUGIN/NAME.
func podOf(volume string) string { return path.Base(path.Join(volume, "../../..")) }
