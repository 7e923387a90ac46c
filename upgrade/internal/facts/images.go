package facts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/okdup/okdup/internal/host"
	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/internal/release"
)

// This file tells which image stands behind a name: on the hosts, in the registry, and in the journal.

// RunImage is one image, and the pods that run it under one name.
type RunImage struct {
	// Reported is the imageID of the first pod's container.
	Reported string
	Pods     []*kube.Pod
}

// Pullable is the image's name by digest. It is empty for one that was loaded or built on the host.
func (r RunImage) Pullable() string {
	if !strings.Contains(r.Reported, "@") {
		return ""
	}
	return strings.TrimPrefix(r.Reported, "docker-pullable://")
}

// Hash is the image's digest or else its ID, in hex.
func (r RunImage) Hash() string { return r.Reported[strings.LastIndex(r.Reported, ":")+1:] }

// ImagesRun lists, by the name that the platform's pods give it, each image that they run. The one of most pods comes first.
func (c *Cluster) ImagesRun() map[string][]RunImage {
	byName := map[string][]RunImage{}
	// A digest is of one manifest, and a registry can serve several for the same image.
	identity := func(r RunImage) string { return cmp.Or(c.API.ImageIDs[r.Hash()], r.Hash()) }
	for _, pod := range c.platformPods() {
		name, run := pod.Spec.Image(), RunImage{Reported: pod.ImageID(), Pods: []*kube.Pod{pod}}
		// A digest names one image, whatever the runtime then calls it.
		i := slices.IndexFunc(byName[name], func(other RunImage) bool { return !release.ByTag(name) || identity(other) == identity(run) })
		if i < 0 {
			byName[name] = append(byName[name], run)
		} else {
			byName[name][i].Pods = append(byName[name][i].Pods, pod)
		}
	}
	for _, runs := range byName {
		slices.SortStableFunc(runs, func(a, b RunImage) int { return cmp.Compare(len(b.Pods), len(a.Pods)) })
	}
	return byName
}

// platformPods are the running pods of the control plane, the node's DaemonSets and the add-ons.
func (c *Cluster) platformPods() (pods []*kube.Pod) {
	if c.API == nil {
		return nil
	}
	addOns := c.DeployedAddOns()
	sets := slices.Concat(NodeDaemonSets, []kube.Ref{CatalogAPI, CatalogControllers, TemplateBroker})
	for i := range c.API.Pods {
		pod := &c.API.Pods[i]
		if pod.ImageID() == "" || pod.Finished() || pod.Metadata.DeletionTimestamp != "" {
			continue
		}
		static := slices.ContainsFunc(MasterManifests, func(manifest string) bool { return isStaticPod(pod, manifest) })
		addOn := slices.ContainsFunc(addOns, func(a AddOn) bool { return a.Owns(pod) })
		broker := pod.Metadata.Namespace == BrokerNamespace && pod.Metadata.Labels["deploymentconfig"] == AnsibleBroker.Name
		if static || addOn || broker || pod.BelongsTo(sets...) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// HostOf is the host that a pod is on, or nil if that was not read.
func (c *Cluster) HostOf(pod *kube.Pod) *Host {
	i := slices.IndexFunc(c.Hosts, func(h *Host) bool { return h.Node && h.Readable() && h.Kubelet.NodeName == pod.Spec.NodeName })
	if i < 0 {
		return nil
	}
	return c.Hosts[i]
}

// Tags is what the registries said of some images, by name.
type Tags struct {
	Published map[string]host.Published
	// Err is why no master could ask.
	Err error
}

// NameOf is the tag's name that an update has put a digest in the place of. Any other image is its own name.
func (c *Cluster) NameOf(image string) string {
	if !strings.Contains(image, "@") {
		return image
	}
	return cmp.Or(c.Journal.TagBehind(image), image)
}

// AnyLoaded reports whether some host has its image from no registry.
func AnyLoaded(runs []RunImage) bool {
	return slices.ContainsFunc(runs, func(r RunImage) bool { return r.Pullable() == "" })
}
