package facts

import (
	"regexp"
	"strings"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// The kinds of add-on.
const (
	Router   = "router"
	Registry = "registry"
	Console  = "web console"
)

// AddOn is a deployed router, registry or web console.
type AddOn struct {
	kube.Workload
	Kind string
	Ref  kube.Ref
	// Target is its 3.10 image.
	Target string
	// Managed is false where the inventory says to leave it alone or the cluster runs 3.11, and Custom true where it runs an
	// image of the operator's own.
	Managed, Custom bool
	// Disk is nil unless the add-on has a volume that only one node can attach.
	Disk *Disk
}

// Updated reports whether okdup sets the add-on's image.
func (a AddOn) Updated() bool { return a.Managed && !a.Custom }

// Owns reports whether a pod is one of the add-on's.
func (a AddOn) Owns(pod *kube.Pod) bool {
	labels := pod.Metadata.Labels
	return pod.Metadata.Namespace == a.Metadata.Namespace && (a.Kind == Console || labels["deploymentconfig"] == a.Metadata.Name)
}

// OwnTemplate reports whether a router has an HAProxy template of the operator's own.
func (a AddOn) OwnTemplate() bool { return a.Kind == Router && setsAny(a.Workload, "TEMPLATE_FILE") }

func setsAny(w kube.Workload, prefix string) bool {
	for _, container := range w.Spec.Template.Spec.Containers {
		for _, variable := range container.Env {
			if strings.HasPrefix(variable.Name, prefix) {
				return true
			}
		}
	}
	return false
}

var publishedTag = regexp.MustCompile(`^(|latest|sha256:.*|v?\d+(\.\d+)*(-(alpha|beta|rc|\d)[\d.]*)?)$`)

// ownTag reports whether an image has a tag such as v3.9.0-patched, which no release was published under.
func ownTag(image string) bool {
	_, tag := settings.SplitImage(image)
	return !publishedTag.MatchString(tag)
}

// AddOns lists the add-ons that exist.
func (c *Cluster) AddOns() []AddOn {
	if c.API == nil {
		return nil
	}
	images, wanted := c.Images(), c.Settings.AddOns
	var addOns []AddOn
	add := func(w *kube.Workload, kind string, resource kube.Resource, component, target string, managed bool) {
		if w != nil {
			ref := resource.Ref(w.Metadata.Namespace, w.Metadata.Name)
			addOns = append(addOns, AddOn{
				Workload: *w, Kind: kind, Ref: ref, Target: c.aim(ref.String(), w.Image(), target),
				Managed: managed && !c.AtLast(), Custom: w.Image() != target && (!images.Stock(w.Image(), component) || ownTag(w.Image())) && !c.moves(ref, w.Image()),
			})
		}
	}
	add(c.API.Console, Console, kube.Deployments, "web-console", images.Console, wanted.Console)
	for i := range c.API.Routers {
		add(&c.API.Routers[i], Router, kube.DeploymentConfigs, "haproxy-router", images.Router, wanted.Router)
	}
	add(c.API.Registry, Registry, kube.DeploymentConfigs, "docker-registry", images.Registry, wanted.Registry)
	if c.API.Registry != nil {
		addOns[len(addOns)-1].Disk = c.API.registryDisk
	}
	return addOns
}

// Redundant reports whether an add-on can keep serving while any one node is out.
func (c *Cluster) Redundant(a AddOn) bool {
	return a.Spec.Replicas > 1 && a.Disk == nil && c.places(a) > 1
}

// Room is how many of an add-on's replicas can run. Pods that take the host's ports need a node each.
func (c *Cluster) Room(a AddOn) int {
	places := c.places(a)
	if a.Disk != nil {
		return min(1, places, a.Spec.Replicas)
	}
	if places == 0 || a.Spec.Template.Spec.HostNetwork {
		return min(places, a.Spec.Replicas)
	}
	return a.Spec.Replicas
}

func (c *Cluster) places(a AddOn) int {
	places := 0
	for _, node := range c.API.admitting(a) {
		if c.InService(node) {
			places++
		}
	}
	return places
}

// admitting lists the nodes that an add-on's pods may run on. Every drain asks for that.
func (api *API) admitting(a AddOn) []*kube.Node {
	if known, found := api.admitted.Load(a.Ref); found {
		return known.([]*kube.Node)
	}
	var nodes []*kube.Node
	for i := range api.Nodes {
		if a.Spec.Template.Spec.Allows(&api.Nodes[i]) {
			nodes = append(nodes, &api.Nodes[i])
		}
	}
	api.admitted.Store(a.Ref, nodes)
	return nodes
}
