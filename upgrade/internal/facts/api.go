package facts

import (
	"slices"
	"sync"

	"github.com/okdup/okdup/internal/kube"
)

// API holds the objects that were read from the cluster's API.
type API struct {
	Nodes       []kube.Node
	Pods        []kube.Pod
	Placement   *kube.Placement
	Budgets     []kube.DisruptionBudget
	APIServices []kube.APIService
	// ConfigMaps are the node groups', by name.
	ConfigMaps map[string]kube.ConfigMap
	// DaemonSets holds the NodeDaemonSets, by name, where they exist.
	DaemonSets map[string]kube.DaemonSet
	Routers    []kube.Workload
	// Registry, Console and RegistryConsole are nil if they are not deployed.
	Registry, Console *kube.Workload
	RegistryConsole   *kube.Workload
	Streams           []kube.ImageStream
	Templates         []kube.Object
	Broker            BrokerData

	Stores []DatabaseMember
	// Catalog has nil for a part that is not deployed.
	Catalog      map[kube.Ref]*Deployed
	RegistryDisk *Disk

	// ImageIDs has the ID behind a digest, both in hex, where pods report several digests under one name.
	ImageIDs map[string]string

	nodeByName, nodeByAddress map[string]*kube.Node
	admitted                  sync.Map
}

// Index completes an API whose Nodes and Pods have been read.
func (api *API) Index(configMaps []kube.ConfigMap, daemonSets []kube.DaemonSet) {
	api.Placement = kube.NewPlacement(api.Nodes, api.Pods)
	api.nodeByName, api.nodeByAddress = map[string]*kube.Node{}, map[string]*kube.Node{}
	for i := range api.Nodes {
		api.nodeByName[api.Nodes[i].Metadata.Name] = &api.Nodes[i]
		for _, address := range api.Nodes[i].Status.Addresses {
			api.nodeByAddress[address.Address] = &api.Nodes[i]
		}
	}
	api.ConfigMaps = map[string]kube.ConfigMap{}
	for _, configMap := range configMaps {
		api.ConfigMaps[configMap.Metadata.Name] = configMap
	}
	api.DaemonSets = map[string]kube.DaemonSet{}
	for _, set := range daemonSets {
		if slices.Contains(NodeDaemonSets, kube.DaemonSets.Ref(set.Metadata.Namespace, set.Metadata.Name)) {
			api.DaemonSets[set.Metadata.Name] = set
		}
	}
}

// Node returns the Node with a name, or nil.
func (api *API) Node(name string) *kube.Node { return api.nodeByName[name] }

// RunsOnHeldNodes reports whether a DaemonSet exists and ignores okdup's hold label, as openshift-ansible's do.
func (api *API) RunsOnHeldNodes(name string) bool {
	set, exists := api.DaemonSets[name]
	return exists && set.Spec.Template.Spec.Affinity.NodeAffinity.Required == nil
}
