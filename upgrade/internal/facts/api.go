package facts

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// API is what the API held.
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

	nodeByName   map[string]*kube.Node
	stores       []StoreMember
	catalog      map[kube.Ref]*Deployed
	registryDisk *Disk
	admitted     sync.Map
}

// RunsOnHeldNodes reports whether a DaemonSet exists and is openshift-ansible's, which keeps off no node.
func (api *API) RunsOnHeldNodes(name string) bool {
	set, exists := api.DaemonSets[name]
	return exists && set.Spec.Template.Spec.Affinity.NodeAffinity.Required == nil
}

func observeAPI(ctx context.Context, client *kube.Client, routers []settings.Router) (*API, error) {
	api := &API{ConfigMaps: map[string]kube.ConfigMap{}, DaemonSets: map[string]kube.DaemonSet{}, nodeByName: map[string]*kube.Node{}}
	var configMaps []kube.ConfigMap
	var daemonSets []kube.DaemonSet
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, read := range []func(context.Context, *kube.Client) error{
		list(&api.Nodes, kube.Nodes.In(""), nil),
		list(&api.Pods, kube.Pods.In(""), nil),
		list(&api.Budgets, kube.DisruptionBudgets.In(""), nil),
		list(&api.APIServices, kube.APIServices.In(""), nil),
		list(&api.Streams, kube.ImageStreams.In(ExamplesNamespace), nil),
		list(&api.Templates, kube.Templates.In(ExamplesNamespace), nil),
		list(&configMaps, kube.ConfigMaps.In(NodeNamespace), nil),
		list(&daemonSets, kube.DaemonSets.In(""), nil),
		api.findStores,
		api.findCatalog,
		api.findRegistryDisk,
		find(&api.Registry, kube.DeploymentConfigs.Ref("default", "docker-registry")),
		find(&api.RegistryConsole, kube.DeploymentConfigs.Ref("default", "registry-console")),
		find(&api.Console, kube.Deployments.Ref("openshift-web-console", "webconsole")),
		func(ctx context.Context, client *kube.Client) error { return api.findRouters(ctx, client, routers) },
	} {
		group.Go(func() error { return read(ctx, client) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	api.Placement = kube.NewPlacement(api.Nodes, api.Pods)
	for i := range api.Nodes {
		api.nodeByName[api.Nodes[i].Metadata.Name] = &api.Nodes[i]
	}
	for _, configMap := range configMaps {
		api.ConfigMaps[configMap.Metadata.Name] = configMap
	}
	for _, set := range daemonSets {
		if slices.Contains(NodeDaemonSets, kube.DaemonSets.Ref(set.Metadata.Namespace, set.Metadata.Name)) {
			api.DaemonSets[set.Metadata.Name] = set
		}
	}
	return api, nil
}

func list[T any](into *[]T, collection string, filter url.Values) func(context.Context, *kube.Client) error {
	return func(ctx context.Context, client *kube.Client) (err error) {
		*into, err = kube.List[T](ctx, client, collection, filter)
		return err
	}
}

func find[T any](into **T, ref kube.Ref) func(context.Context, *kube.Client) error {
	return func(ctx context.Context, client *kube.Client) (err error) {
		*into, err = kube.Find[T](ctx, client, ref.Path())
		return err
	}
}

// findRouters adds the inventory's routers to those with the label that "oc adm router" sets.
func (api *API) findRouters(ctx context.Context, client *kube.Client, named []settings.Router) error {
	if err := list(&api.Routers, kube.DeploymentConfigs.In(""), kube.Labelled("router"))(ctx, client); err != nil {
		return err
	}
	// Applications get that label too, for a router to pick their routes by.
	api.Routers = slices.DeleteFunc(api.Routers, func(w kube.Workload) bool {
		return !setsAny(w, "ROUTER_") && !strings.Contains(w.Image(), "haproxy-router")
	})
	for _, router := range named {
		if slices.ContainsFunc(api.Routers, func(w kube.Workload) bool { return w.Metadata.ID() == router.Namespace+"/"+router.Name }) {
			continue
		}
		found, err := kube.Find[kube.Workload](ctx, client, kube.DeploymentConfigs.Ref(router.Namespace, router.Name).Path())
		if err != nil {
			return err
		}
		if found != nil {
			api.Routers = append(api.Routers, *found)
		}
	}
	return nil
}
