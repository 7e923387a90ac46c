package observe

import (
	"context"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/okdup/okdup/internal/kube"
	"github.com/okdup/okdup/upgrade/internal/facts"
	"github.com/okdup/okdup/upgrade/internal/settings"
)

// apiRead is one request for objects, with the place where they go.
type apiRead func(context.Context, *kube.Client) error

func readAll(ctx context.Context, client *kube.Client, reads ...apiRead) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for _, read := range reads {
		group.Go(func() error { return read(ctx, client) })
	}
	return group.Wait()
}

func readAPI(ctx context.Context, client *kube.Client, routers []settings.Router) (*facts.API, error) {
	api := &facts.API{}
	var configMaps []kube.ConfigMap
	var daemonSets []kube.DaemonSet
	into := func(read func(context.Context, *kube.Client, *facts.API) error) apiRead {
		return func(ctx context.Context, client *kube.Client) error { return read(ctx, client, api) }
	}
	err := readAll(ctx, client,
		list(&api.Nodes, kube.Nodes.In(""), nil),
		list(&api.Pods, kube.Pods.In(""), nil),
		list(&api.Budgets, kube.DisruptionBudgets.In(""), nil),
		list(&api.APIServices, kube.APIServices.In(""), nil),
		list(&api.Streams, kube.ImageStreams.In(facts.ExamplesNamespace), nil),
		list(&api.Templates, kube.Templates.In(facts.ExamplesNamespace), nil),
		list(&configMaps, kube.ConfigMaps.In(facts.NodeNamespace), nil),
		list(&daemonSets, kube.DaemonSets.In(""), nil),
		into(findStores),
		into(findCatalog),
		into(findRegistryDisk),
		find(&api.Registry, kube.DeploymentConfigs.Ref("default", "docker-registry")),
		find(&api.RegistryConsole, kube.DeploymentConfigs.Ref("default", "registry-console")),
		find(&api.Console, kube.Deployments.Ref("openshift-web-console", "webconsole")),
		func(ctx context.Context, client *kube.Client) error { return findRouters(ctx, client, api, routers) },
	)
	if err != nil {
		return nil, err
	}
	api.Index(configMaps, daemonSets)
	return api, nil
}

func list[T any](into *[]T, collection string, filter url.Values) apiRead {
	return func(ctx context.Context, client *kube.Client) (err error) {
		*into, err = kube.List[T](ctx, client, collection, filter)
		return err
	}
}

func find[T any](into **T, ref kube.Ref) apiRead {
	return func(ctx context.Context, client *kube.Client) (err error) {
		*into, err = kube.Find[T](ctx, client, ref.Path())
		return err
	}
}

// findRouters adds the inventory's routers to those with the label that "oc adm router" sets.
func findRouters(ctx context.Context, client *kube.Client, api *facts.API, named []settings.Router) error {
	if err := list(&api.Routers, kube.DeploymentConfigs.In(""), kube.Labelled("router"))(ctx, client); err != nil {
		return err
	}
	api.Routers = slices.DeleteFunc(api.Routers, func(w kube.Workload) bool { return !facts.IsRouter(w) })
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

func findStores(ctx context.Context, client *kube.Client, api *facts.API) error {
	for _, kind := range []struct {
		store, label string
		resource     kube.Resource
	}{
		{"Elasticsearch", "logging-infra=elasticsearch", kube.DeploymentConfigs},
		{"Cassandra", "metrics-infra=hawkular-cassandra", kube.ReplicationControllers},
	} {
		found, err := kube.List[kube.Workload](ctx, client, kind.resource.In(""), kube.Labelled(kind.label))
		if err != nil {
			return err
		}
		for _, w := range found {
			api.Stores = append(api.Stores, facts.DatabaseMember{Store: kind.store, Ref: kind.resource.Ref(w.Metadata.Namespace, w.Metadata.Name), Replicas: w.Spec.Replicas})
		}
	}
	return nil
}
