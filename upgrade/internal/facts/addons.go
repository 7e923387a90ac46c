package facts

import (
	"strings"

	"github.com/okdup/okdup/internal/kube"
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
	// Disk is nil unless the add-on has a volume that only one node can attach.
	Disk *Disk
}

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

// DeployedAddOns lists the web console, the routers and the registry, as far as they are deployed.
func (c *Cluster) DeployedAddOns() (addOns []AddOn) {
	if c.API == nil {
		return nil
	}
	add := func(w *kube.Workload, kind string, resource kube.Resource, disk *Disk) {
		if w != nil {
			addOns = append(addOns, AddOn{Workload: *w, Kind: kind, Ref: resource.Ref(w.Metadata.Namespace, w.Metadata.Name), Disk: disk})
		}
	}
	add(c.API.Console, Console, kube.Deployments, nil)
	for i := range c.API.Routers {
		add(&c.API.Routers[i], Router, kube.DeploymentConfigs, nil)
	}
	add(c.API.Registry, Registry, kube.DeploymentConfigs, c.API.RegistryDisk)
	return addOns
}

// IsRouter reports whether a workload is a router. The "router" label is not enough: applications carry it too,
// so that a router picks their routes.
func IsRouter(w kube.Workload) bool {
	return setsAny(w, "ROUTER_") || strings.Contains(w.Image(), "haproxy-router")
}

// Redundant reports whether an add-on can keep serving while any one node is out.
func (c *Cluster) Redundant(a AddOn) bool {
	return a.Spec.Replicas > 1 && a.Disk == nil && c.eligibleNodes(a) > 1
}

// Room is how many of an add-on's replicas can run. Pods that take the host's ports need a node each.
func (c *Cluster) Room(a AddOn) int {
	places := c.eligibleNodes(a)
	if a.Disk != nil {
		return min(1, places, a.Spec.Replicas)
	}
	if places == 0 || a.Spec.Template.Spec.HostNetwork {
		return min(places, a.Spec.Replicas)
	}
	return a.Spec.Replicas
}

// eligibleNodes counts the nodes in service that an add-on's pods may run on.
func (c *Cluster) eligibleNodes(a AddOn) int {
	places := 0
	for _, node := range c.API.admitting(a) {
		if c.InService(node) {
			places++
		}
	}
	return places
}

// admitting lists the nodes that an add-on's pods may run on. The list is cached, since every drain needs it.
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

// Disk is a volume of the registry's that only one node can have at a time.
type Disk struct {
	// Source is its key in the API, such as gcePersistentDisk.
	Source string
	// Surges is true if a rollout starts the new pod before it stops the old one.
	Surges bool
}
